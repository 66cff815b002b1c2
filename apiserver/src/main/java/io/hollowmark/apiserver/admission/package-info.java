/**
 * The third step of a write: runs the admission plugins, which may change or refuse it. Internal.
 */
package io.hollowmark.apiserver.admission;
