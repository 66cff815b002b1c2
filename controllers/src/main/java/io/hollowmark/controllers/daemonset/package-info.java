/** Keeps one pod of each DaemonSet on every node that should have one. Internal. */
package io.hollowmark.controllers.daemonset;
