/** The first step of a request: finds out who sent it. The proxy uses it too. Internal. */
package io.hollowmark.apiserver.authentication;
