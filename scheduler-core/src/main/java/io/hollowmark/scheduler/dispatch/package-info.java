/** Internal. A pod's way from the queue to its binding. All I/O is behind {@link Outbox}. */
package io.hollowmark.scheduler.dispatch;
