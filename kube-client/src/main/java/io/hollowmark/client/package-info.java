/** Calls to an API server. Internal. */
package io.hollowmark.client;
