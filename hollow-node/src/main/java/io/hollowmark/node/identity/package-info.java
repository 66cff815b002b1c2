/** Internal. Who a node is to the API server. */
package io.hollowmark.node.identity;
