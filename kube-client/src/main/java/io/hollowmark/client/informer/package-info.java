/** Local copies of API objects, kept current by list and watch. Internal. */
package io.hollowmark.client.informer;
