/** Internal. Tells a regression from noise, given repeated runs before and after. */
package io.hollowmark.report.compare;
