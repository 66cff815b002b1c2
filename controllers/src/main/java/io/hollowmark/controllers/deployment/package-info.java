/** Rolls Deployments by scaling their ReplicaSets. Internal. */
package io.hollowmark.controllers.deployment;
