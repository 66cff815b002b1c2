/** The Node authorizer, which gives a kubelet what its own pods need. Internal. */
package io.hollowmark.apiserver.authorization.node;
