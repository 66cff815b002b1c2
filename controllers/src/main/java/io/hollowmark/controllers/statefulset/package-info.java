/** Keeps numbered pods, in order. Internal. */
package io.hollowmark.controllers.statefulset;
