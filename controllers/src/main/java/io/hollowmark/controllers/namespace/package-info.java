/** What every namespace holds from the start. Internal. */
package io.hollowmark.controllers.namespace;
