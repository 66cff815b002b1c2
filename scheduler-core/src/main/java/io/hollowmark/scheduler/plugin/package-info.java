/** The API on offer to scheduler plugins. */
package io.hollowmark.scheduler.plugin;
