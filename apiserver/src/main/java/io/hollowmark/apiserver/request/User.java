package io.hollowmark.apiserver.request;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Who sent a request. */
public record User(String name, List<String> groups) {
  public static final String MASTERS = "system:masters";
  private static final Pattern SERVICE_ACCOUNT =
      Pattern.compile("system:serviceaccount:([^:]+):[^:]+");

  /** A service account is in the groups that its name implies; any other user is in none. */
  public static User named(String user) {
    Matcher account = SERVICE_ACCOUNT.matcher(user);
    return new User(
        user,
        account.matches()
            ? List.of("system:serviceaccounts", "system:serviceaccounts:" + account.group(1))
            : List.of());
  }

  /** With the group that every known caller is in. */
  public List<String> allGroups() {
    return Stream.concat(groups.stream(), Stream.of("system:authenticated")).distinct().toList();
  }
}
