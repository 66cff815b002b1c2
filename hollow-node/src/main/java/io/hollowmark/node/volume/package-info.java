/**
 * Internal. What a pod needs from the API before it can start: ConfigMaps, Secrets, tokens and
 * claims.
 */
package io.hollowmark.node.volume;
