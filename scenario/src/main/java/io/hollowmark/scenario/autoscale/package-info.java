/** Internal. A model of the cluster autoscaler, for node pools with bounds. */
package io.hollowmark.scenario.autoscale;
