/**
 * Requests and responses as plain values. A socket and a direct call carry the same ones. Internal.
 */
package io.hollowmark.runtime.http;
