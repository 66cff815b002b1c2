/** Internal. Creates, updates, patches and deletes, and the subresources that do so indirectly. */
package io.hollowmark.apiserver.write;
