/**
 * What a resource is: its kind, its strategy and the ways in which a request about it is refused.
 * Internal.
 */
package io.hollowmark.apiserver.resource;
