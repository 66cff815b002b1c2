package io.hollowmark.apiserver.resource;

/** The ways in which upstream's resources differ from each other. */
public enum Option {
  /** Has the status subresource, and ignores the status elsewhere. */
  STATUS,
  /** A new object keeps the status that it was sent with. */
  INITIAL_STATUS,
  /** Counts changes in {@code metadata.generation}. */
  GENERATION,
  /** In the category {@code all}. */
  ALL,
  /** A PUT of an absent object creates it. */
  CREATE_ON_UPDATE,
  /** A PUT must name the resource version that it replaces. */
  VERSION_REQUIRED,
  /** A DELETE answers with the object, not with a Status. */
  RETURN_DELETED,
  /** Dependents stay unless the DELETE says otherwise. */
  ORPHANS
}
