/**
 * Internal. What emulated containers do: the defaults, and the annotations and rules that change
 * them.
 */
package io.hollowmark.node.behaviour;
