/** Tells the API server how many evictions each disruption budget allows. Internal. */
package io.hollowmark.controllers.disruption;
