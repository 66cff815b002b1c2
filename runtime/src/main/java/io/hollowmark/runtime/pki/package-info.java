/** Keys, certificates and a small certificate authority. Internal. */
package io.hollowmark.runtime.pki;
