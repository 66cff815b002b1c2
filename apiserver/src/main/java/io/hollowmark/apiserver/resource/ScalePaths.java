package io.hollowmark.apiserver.resource;

import java.util.List;

/**
 * Where an object keeps what its scale subresource shows, as paths of JSON keys. The selector's may
 * be empty.
 */
public record ScalePaths(List<String> replicas, List<String> observed, List<String> selector) {
  public static final ScalePaths USUAL =
      new ScalePaths(
          List.of("spec", "replicas"), List.of("status", "replicas"), List.of("spec", "selector"));
}
