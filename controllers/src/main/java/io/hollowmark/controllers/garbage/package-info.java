/** Deletes what has lost its owner, its node or its namespace. Internal. */
package io.hollowmark.controllers.garbage;
