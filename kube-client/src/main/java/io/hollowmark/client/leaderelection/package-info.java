/** Leader election on a Lease, as client-go does it. Internal. */
package io.hollowmark.client.leaderelection;
