/** Internal. The store that keeps objects in etcd. */
package io.hollowmark.apiserver.storage.etcd;
