/** Assembles a control plane, a scheduler and nodes into a cluster. Internal. */
package io.hollowmark.cluster;
