/**
 * The rules for which pod may run on which node, shared by the kubelet, the scheduler, the
 * controllers and {@code explain}. Internal.
 */
package io.hollowmark.kube.placement;
