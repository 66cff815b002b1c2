/** The resources that ask about a caller or its rights, and store nothing. Internal. */
package io.hollowmark.apiserver.review;
