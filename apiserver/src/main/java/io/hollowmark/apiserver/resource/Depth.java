package io.hollowmark.apiserver.resource;

/** How much of a stored object a write decodes. */
public enum Depth {
  WHOLE,
  /**
   * Enough to bind it, delete it or change its status. The rest may stay encoded, and is written
   * back as it was.
   */
  OUTLINE
}
