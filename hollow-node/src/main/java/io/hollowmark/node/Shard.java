package io.hollowmark.node;

import io.hollowmark.kube.failure.BadInput;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One process's part of a fleet: the nodes whose index is {@code index} modulo {@code count}. */
public record Shard(int index, int count) {
  public static final Shard WHOLE = new Shard(0, 1);
  private static final Pattern FORM = Pattern.compile("(\\d{1,9})/(\\d{1,9})");

  public static Shard parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches() || Integer.parseInt(parts.group(1)) >= Integer.parseInt(parts.group(2))) {
      throw new BadInput("\"" + text + "\" is not a shard: write I/N, with I from 0 to N-1");
    }
    return new Shard(Integer.parseInt(parts.group(1)), Integer.parseInt(parts.group(2)));
  }

  boolean runs(int node) {
    return node % count == index;
  }
}
