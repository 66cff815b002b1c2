/** Internal. A run's report, and the files that it is written as. */
package io.hollowmark.report;
