/**
 * What the embedded server and the proxy share: TLS, authentication, request parsing and metrics.
 * Internal.
 */
package io.hollowmark.apiserver.request;
