/** Internal. One hollow node: its registration, its Lease and its status. */
package io.hollowmark.node.kubelet;
