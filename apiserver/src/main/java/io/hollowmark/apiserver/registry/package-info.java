/**
 * The fourth step of a write: applies the rules of the object's kind, and commits it to storage.
 * Internal.
 */
package io.hollowmark.apiserver.registry;
