/** Label and field selectors. Internal. */
package io.hollowmark.kube.select;
