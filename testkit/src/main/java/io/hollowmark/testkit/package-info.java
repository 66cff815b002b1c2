/** What the tests of several modules share. Internal. */
package io.hollowmark.testkit;
