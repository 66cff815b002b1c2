/** Internal. What waits and explanations both need to know of a workload, whatever its kind. */
package io.hollowmark.scale.workload;
