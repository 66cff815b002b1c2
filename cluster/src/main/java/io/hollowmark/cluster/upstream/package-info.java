/** Runs upstream's own binaries on loopback. Internal. */
package io.hollowmark.cluster.upstream;
