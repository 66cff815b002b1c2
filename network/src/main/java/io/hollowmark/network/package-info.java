/** The real environment: event-loop threads, HTTP and TLS. The only user of Vert.x. Internal. */
package io.hollowmark.network;
