/**
 * Internal. The plugins that come with the scheduler. They use the plugin API and kube-api, and
 * nothing else of the scheduler.
 */
package io.hollowmark.scheduler.builtin;
