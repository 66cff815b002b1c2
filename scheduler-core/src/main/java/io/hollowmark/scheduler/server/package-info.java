/** Internal. The scheduler's traffic with the API server. */
package io.hollowmark.scheduler.server;
