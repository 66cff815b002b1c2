/** Internal. A node's pods, from admission to deletion, and the status that tells of them. */
package io.hollowmark.node.pod;
