/** Internal. A pod's way from the queue to its binding. All I/O is behind {@link ApiDispatcher}. */
package io.hollowmark.scheduler.dispatch;
