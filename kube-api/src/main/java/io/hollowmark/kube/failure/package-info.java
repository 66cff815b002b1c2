/** The two ways in which a command fails with a message instead of a stack trace. Internal. */
package io.hollowmark.kube.failure;
