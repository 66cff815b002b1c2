/** Carries requests between components of one process, as calls from loop to loop. Internal. */
package io.hollowmark.runtime.direct;
