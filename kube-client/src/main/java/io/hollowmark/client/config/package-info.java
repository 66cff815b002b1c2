/** Kubeconfig files: where a cluster is, and who we are there. Internal. */
package io.hollowmark.client.config;
