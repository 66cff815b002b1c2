/**
 * Expressions in the Common Expression Language. The library is loaded when the first one is
 * compiled. Internal.
 */
package io.hollowmark.apiserver.cel;
