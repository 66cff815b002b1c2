/** Internal. The documents from which clients learn what the server offers. */
package io.hollowmark.apiserver.discovery;
