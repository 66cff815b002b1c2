/** Keeps the status of ResourceQuotas true. */
package io.hollowmark.controllers.resourcequota;
