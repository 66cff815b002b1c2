/** Runs pods to completion. Internal. */
package io.hollowmark.controllers.job;
