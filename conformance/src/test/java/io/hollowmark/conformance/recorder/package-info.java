/**
 * Records what upstream's kubelet sends to the API server. Run it with {@code
 * scripts/record-kubelet}.
 */
package io.hollowmark.conformance.recorder;
