/** Internal. Nodes with NUMA zones: what each zone has left, and the object that publishes it. */
package io.hollowmark.node.numa;
