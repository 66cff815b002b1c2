/** Internal. What the scheduler knows of nodes, pods and other objects, kept small. */
package io.hollowmark.scheduler.state;
