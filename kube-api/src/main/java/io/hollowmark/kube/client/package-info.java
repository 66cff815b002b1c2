/** Calls to an API server. Internal. */
package io.hollowmark.kube.client;
