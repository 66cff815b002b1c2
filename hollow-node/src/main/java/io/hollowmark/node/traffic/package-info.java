/**
 * Internal. The ways in which nodes reach the API: as kubelets do, lean, and as kube-proxy does.
 */
package io.hollowmark.node.traffic;
