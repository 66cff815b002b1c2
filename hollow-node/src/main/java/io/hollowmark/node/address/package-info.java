/** Internal. Which addresses nodes and pods get. */
package io.hollowmark.node.address;
