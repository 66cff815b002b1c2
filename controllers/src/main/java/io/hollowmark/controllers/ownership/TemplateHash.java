package io.hollowmark.controllers.ownership;

import com.google.common.hash.Hashing;
import io.hollowmark.k8s.core.v1.PodTemplateSpec;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.SemanticEquality;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.runtime.RandomStreams;

/** Names a pod template. The value is ours: upstream hashes Go's own rendering of the struct. */
public final class TemplateHash {
  private TemplateHash() {}

  public static String of(PodTemplateSpec template, int collisions) {
    long hash =
        Hashing.farmHashFingerprint64()
            .hashBytes(
                Json.bytes(ToJson.message(SemanticEquality.normalize(template))).toByteArray())
            .asLong();
    return ObjectMetas.randomSuffix(10, RandomStreams.of(hash + collisions));
  }
}
