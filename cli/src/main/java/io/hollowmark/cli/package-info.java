/** The {@code hollow} command: flags in, exit code out. Internal. */
package io.hollowmark.cli;
