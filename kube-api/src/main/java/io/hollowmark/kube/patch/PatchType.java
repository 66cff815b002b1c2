package io.hollowmark.kube.patch;

/** The four patch formats, by content type. */
public enum PatchType {
  STRATEGIC("application/strategic-merge-patch+json"),
  MERGE("application/merge-patch+json"),
  JSON("application/json-patch+json"),
  APPLY("application/apply-patch+yaml");

  private final String contentType;

  PatchType(String contentType) {
    this.contentType = contentType;
  }

  public String contentType() {
    return contentType;
  }
}
