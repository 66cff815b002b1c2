/**
 * Internal. Stands at the API's address and forwards to real servers: routing, faults and counts.
 */
@NullMarked
package io.hollowmark.proxy;

import org.jspecify.annotations.NullMarked;
