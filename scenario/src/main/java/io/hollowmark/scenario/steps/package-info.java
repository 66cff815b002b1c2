/**
 * Internal. Carries out a scenario's steps against a cluster. All of it is confined to the run's
 * loop.
 */
package io.hollowmark.scenario.steps;
