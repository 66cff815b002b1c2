/** Writing Events as client-go does. Internal. */
package io.hollowmark.client.event;
