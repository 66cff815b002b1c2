package io.hollowmark.scheduler.state;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Pods;
import java.util.Map;

/** What the pods of one cohort share. Equal ones are one object. */
record Traits(
    String namespace, Map<String, String> labels, Footprint footprint, boolean terminating) {
  private static final Interner<Traits> KNOWN = Interners.newWeakInterner();

  @SuppressWarnings("UnnecessaryCopy") // The copy is compact, and a message's own map is not.
  static Traits of(Pod pod) {
    ObjectMeta metadata = pod.getMetadata();
    return KNOWN.intern(
        new Traits(
            metadata.getNamespace().intern(),
            ImmutableMap.copyOf(metadata.getLabelsMap()),
            Footprint.of(pod),
            Pods.terminating(pod)));
  }
}
