/** Internal. What a write needs of other objects, and what it takes from them. */
package io.hollowmark.apiserver.admission;
