/** The embedded API server. Internal. */
package io.hollowmark.apiserver;
