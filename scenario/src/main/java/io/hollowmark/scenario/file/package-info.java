/** Internal. Reads scenario files into plain data. Nothing here touches a cluster. */
package io.hollowmark.scenario.file;
