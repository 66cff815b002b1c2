/** What sets each resource apart: its defaults, fields and deletion. Internal. */
package io.hollowmark.apiserver.resource;
