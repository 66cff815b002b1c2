package io.hollowmark.apiserver.authorization;

/**
 * An authorizer's answer. One that does not allow leaves the request to the next authorizer.
 *
 * @param reason may be empty
 */
public record Decision(boolean allowed, String reason) {
  public static final Decision ALLOW = new Decision(true, "");
  public static final Decision NO_OPINION = new Decision(false, "");

  public static Decision noOpinion(String reason) {
    return new Decision(false, reason);
  }

  public static Decision allowIf(boolean condition, String otherwise) {
    return condition ? ALLOW : noOpinion(otherwise);
  }
}
