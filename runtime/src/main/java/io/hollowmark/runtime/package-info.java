/**
 * What every component runs on: loops, time, randomness and connections, behind {@link
 * io.hollowmark.runtime.Environment}. Internal.
 */
package io.hollowmark.runtime;
