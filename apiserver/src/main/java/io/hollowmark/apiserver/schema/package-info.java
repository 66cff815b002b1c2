/** Internal. The OpenAPI schemas of the built-in kinds, made from their descriptors. */
package io.hollowmark.apiserver.schema;
