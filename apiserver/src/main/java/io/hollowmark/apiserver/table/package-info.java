/** Internal. The columns that kubectl prints. */
package io.hollowmark.apiserver.table;
