/** Durations and timestamps, as the API writes them. Internal. */
package io.hollowmark.kube.time;
