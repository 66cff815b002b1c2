/** Keys, certificates and a small certificate authority. Internal. */
package io.hollowmark.kube.pki;
