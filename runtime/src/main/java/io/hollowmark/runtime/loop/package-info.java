/**
 * Event loops, the results of the work that runs on them, and the ways in which it can fail.
 * Internal.
 */
package io.hollowmark.runtime.loop;
