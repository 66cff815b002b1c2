/** Keeps a number of equal pods, for ReplicaSets and ReplicationControllers. Internal. */
package io.hollowmark.controllers.replicas;
