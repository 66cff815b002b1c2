/** Internal. A cluster at one moment, read from its API or from a dump. */
package io.hollowmark.explain.snapshot;
