/**
 * What a resource is: its kind, its rules and the ways in which a request about it is refused.
 * Internal.
 */
package io.hollowmark.apiserver.resource;
