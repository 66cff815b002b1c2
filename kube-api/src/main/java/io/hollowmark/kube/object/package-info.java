/** Kinds, metadata and quantities of API objects. Internal. */
package io.hollowmark.kube.object;
