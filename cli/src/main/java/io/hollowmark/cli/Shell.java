package io.hollowmark.cli;

/** Writes what users paste into a shell. */
final class Shell {
  private Shell() {}

  static String word(String text) {
    return text.matches("[\\w./@:-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }
}
