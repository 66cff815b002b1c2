/**
 * Internal. Which resources are served: the built-in ones, and those that CustomResourceDefinitions
 * add.
 */
package io.hollowmark.apiserver.catalog;
