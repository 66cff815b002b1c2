/**
 * The loop that every controller shares: a keyed queue, and writes that wait for the cache.
 * Internal.
 */
package io.hollowmark.controllers.queue;
