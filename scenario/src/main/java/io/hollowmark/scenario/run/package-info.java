/** Internal. One run of a scenario, from starting its cluster to its report. */
package io.hollowmark.scenario.run;
