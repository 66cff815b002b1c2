/** Binds pods to nodes. Internal. */
package io.hollowmark.scheduler;
