/** The plugins that upstream enables by default. Internal. */
package io.hollowmark.scheduler.builtin;
