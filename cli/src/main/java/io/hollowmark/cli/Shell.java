package io.hollowmark.cli;

/** Quotes text for the commands that users paste into a shell. */
final class Shell {
  private Shell() {}

  static String word(String text) {
    return text.matches("[\\w./@:-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }
}
