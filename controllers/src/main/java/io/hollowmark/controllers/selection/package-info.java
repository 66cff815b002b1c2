/** Which pods each Service or disruption budget selects. Internal. */
package io.hollowmark.controllers.selection;
