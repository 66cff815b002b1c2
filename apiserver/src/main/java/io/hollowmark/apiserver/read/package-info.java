/** Internal. Gets, lists and watches, and the forms in which objects are sent. */
package io.hollowmark.apiserver.read;
