/** Making and applying patches. Internal. */
package io.hollowmark.kube.patch;
