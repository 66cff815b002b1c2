/**
 * The rules for which pod may run on which node, shared by nodes, scheduler, controllers and
 * findings. Internal.
 */
package io.hollowmark.kube.placement;
