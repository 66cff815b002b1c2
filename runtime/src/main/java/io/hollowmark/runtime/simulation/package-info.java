/** The simulated environment, in which time jumps from event to event. Internal. */
package io.hollowmark.runtime.simulation;
