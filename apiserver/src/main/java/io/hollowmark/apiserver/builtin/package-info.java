/** The built-in resources, with their defaults and validation. Internal. */
package io.hollowmark.apiserver.builtin;
