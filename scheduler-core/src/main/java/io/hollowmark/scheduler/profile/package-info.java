/** Internal. Which plugins run at each extension point, as the configuration says. */
package io.hollowmark.scheduler.profile;
