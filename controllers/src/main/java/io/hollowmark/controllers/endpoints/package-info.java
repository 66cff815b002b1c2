/** Publishes the pods behind each Service. Internal. */
package io.hollowmark.controllers.endpoints;
