/** Where objects are kept, and who hears of their changes. Internal. */
package io.hollowmark.apiserver.storage;
