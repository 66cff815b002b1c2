/** A fleet of hollow kubelets. Internal. */
package io.hollowmark.node;
