package io.hollowmark.apiserver.builtin;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import com.google.protobuf.ByteString;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.NameFormat;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.k8s.core.v1.ConfigMap;
import io.hollowmark.k8s.core.v1.Secret;
import java.util.List;
import java.util.Map;

/** ConfigMaps and Secrets hold up to 1 MiB under plain keys, and can be frozen. */
final class DataStrategies {
  private static final int MAX_BYTES = 1 << 20;
  private static final String FROZEN = "field is immutable when `immutable` is set";

  private static final Map<String, List<String>> REQUIRED_KEYS =
      ImmutableMap.of(
          "kubernetes.io/tls",
          List.of("tls.crt", "tls.key"),
          "kubernetes.io/dockercfg",
          List.of(".dockercfg"),
          "kubernetes.io/dockerconfigjson",
          List.of(".dockerconfigjson"),
          "kubernetes.io/ssh-auth",
          List.of("ssh-privatekey"));

  static final Strategy<ConfigMap> CONFIG_MAP =
      new Strategy<>() {
        @Override
        public void validate(ConfigMap map, FieldErrors errors) {
          Sets.intersection(map.getDataMap().keySet(), map.getBinaryDataMap().keySet())
              .forEach(
                  key ->
                      errors
                          .at("data[" + key + "]")
                          .invalid(key, "duplicate of key present in binaryData"));
          if (size(Maps.transformValues(map.getDataMap(), ByteString::copyFromUtf8), "data", errors)
                  + size(map.getBinaryDataMap(), "binaryData", errors)
              > MAX_BYTES) {
            errors.at("[]").tooLong(MAX_BYTES);
          }
        }

        @Override
        public void validateUpdate(ConfigMap before, ConfigMap after, FieldErrors errors) {
          if (before.getImmutable()) {
            frozen(after.getImmutable(), errors.at("immutable"));
            frozen(before.getDataMap().equals(after.getDataMap()), errors.at("data"));
            frozen(
                before.getBinaryDataMap().equals(after.getBinaryDataMap()),
                errors.at("binaryData"));
          }
        }
      };

  static final Strategy<Secret> SECRET =
      new Strategy<>() {
        @Override
        public Secret defaults(Secret secret) {
          return secret.toBuilder()
              .putAllData(Maps.transformValues(secret.getStringDataMap(), ByteString::copyFromUtf8))
              .clearStringData()
              .setType(secret.getType().isEmpty() ? "Opaque" : secret.getType())
              .build();
        }

        @Override
        public void validate(Secret secret, FieldErrors errors) {
          REQUIRED_KEYS.getOrDefault(secret.getType(), List.of()).stream()
              .filter(key -> !secret.containsData(key))
              .forEach(key -> errors.at("data[" + key + "]").required(""));
          if (size(secret.getDataMap(), "data", errors) > MAX_BYTES) {
            errors.at("data").tooLong(MAX_BYTES);
          }
        }

        @Override
        public void validateUpdate(Secret before, Secret after, FieldErrors errors) {
          errors.at("type").immutable(before.getType(), after.getType());
          if (before.getImmutable()) {
            frozen(after.getImmutable(), errors.at("immutable"));
            frozen(before.getDataMap().equals(after.getDataMap()), errors.at("data"));
          }
        }
      };

  private DataStrategies() {}

  private static long size(Map<String, ByteString> data, String field, FieldErrors errors) {
    data.keySet()
        .forEach(key -> errors.at(field + "[" + key + "]").syntax(NameFormat.DATA_KEY, key));
    return data.values().stream().mapToLong(ByteString::size).sum();
  }

  private static void frozen(boolean unchanged, FieldErrors errors) {
    if (!unchanged) {
      errors.forbidden(FROZEN);
    }
  }
}
