/** Reads the files that users write, and reports mistakes by file and line. Internal. */
package io.hollowmark.kube.yaml;
