/** The second step of a request: decides whether its caller may do what it asks. Internal. */
package io.hollowmark.apiserver.authorization;
