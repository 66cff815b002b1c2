/** Checks that keep a component from disturbing a cluster that it does not own. Internal. */
package io.hollowmark.client.guard;
