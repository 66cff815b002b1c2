/** Internal. Service account tokens, and the reviews that ask about a caller. */
package io.hollowmark.apiserver.identity;
