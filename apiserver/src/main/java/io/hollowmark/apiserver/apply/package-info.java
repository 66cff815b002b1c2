/** Internal. Server-side apply, and the record of who owns which field. */
package io.hollowmark.apiserver.apply;
