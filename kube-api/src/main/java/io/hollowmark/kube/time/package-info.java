/** Event loops, clocks, back-off and rate limits. Time is injected everywhere. Internal. */
package io.hollowmark.kube.time;
