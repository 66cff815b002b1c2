/** Notices nodes that fail, taints them, and moves their pods off. Internal. */
package io.hollowmark.controllers.nodes;
