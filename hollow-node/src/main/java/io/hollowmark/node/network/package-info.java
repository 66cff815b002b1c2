/** Internal. The loops and connections that a fleet runs on. */
package io.hollowmark.node.network;
