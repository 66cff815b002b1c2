/** Objects as protobuf and as JSON. Internal. */
package io.hollowmark.kube.wire;
