/** The verbs of the API. Internal. */
package io.hollowmark.apiserver.rest;
