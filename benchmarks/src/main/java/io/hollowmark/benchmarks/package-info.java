/** Measures each part beside its peer, in the same run. Internal. */
package io.hollowmark.benchmarks;
