package io.hollowmark.controllers.volume;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.Reconciler;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.ObjectReference;
import io.hollowmark.k8s.core.v1.PersistentVolume;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.PersistentVolumeSource;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.storage.v1.CSIDriver;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Gives each single-writer CSI volume to one node at a time. It names the node in an annotation of
 * the volume, for which hollow kubelets wait.
 */
public final class HollowAttacher implements Reconciler<PersistentVolume> {
  /** How long upstream waits for a node that is not Ready to unmount a volume. */
  private static final Duration FORCED_DETACH = Duration.ofMinutes(6);

  private final ControllerClient client;
  private final ClaimUsers users;
  private final Informer<Node> nodes;
  private final Informer<CSIDriver> drivers;
  private final WorkQueue queue;

  /** By the volume's name: since when no pod of the node that has it needs it. */
  private final Map<String, Instant> unusedSince = new LinkedHashMap<>();

  /** By the volume's name: the uids of the pods that have been told that they wait for it. */
  private final SetMultimap<String, String> told = LinkedHashMultimap.create();

  public HollowAttacher(
      InformerFactory informers, ClaimUsers users, WorkQueues queues, ControllerClient client) {
    this.client = client;
    this.users = users;
    nodes = informers.of(Kinds.NODE);
    drivers = informers.of(Kinds.CSI_DRIVER);
    Informer<PersistentVolumeClaim> claims = informers.of(Kinds.PERSISTENT_VOLUME_CLAIM);
    queue =
        queues.forEach(
            QueueOptions.of("attacher", 10), informers.of(Kinds.PERSISTENT_VOLUME), this);
    users.onChange(
        key -> {
          PersistentVolumeClaim claim = claims.get(key);
          if (claim != null && !claim.getSpec().getVolumeName().isEmpty()) {
            queue.add(ObjectMetas.key("", claim.getSpec().getVolumeName()));
          }
        });
  }

  static boolean singleNode(List<String> accessModes) {
    return !accessModes.contains("ReadWriteMany") && !accessModes.contains("ReadOnlyMany");
  }

  @Override
  public Future<?> reconcile(PersistentVolume volume) {
    String name = volume.getMetadata().getName();
    String holder = volume.getMetadata().getAnnotationsMap().get(HollowLabels.ATTACHED_TO);
    if (!exclusive(volume)) {
      return holder == null
          ? Future.succeededFuture()
          : client.update(
              Kinds.PERSISTENT_VOLUME,
              ObjectMetas.edit(
                  volume, metadata -> metadata.removeAnnotations(HollowLabels.ATTACHED_TO)));
    }
    ObjectReference claim = volume.getSpec().getClaimRef();
    List<Pod> pods =
        users.of(ObjectMetas.key(claim.getNamespace(), claim.getName())).stream()
            .filter(pod -> !pod.getSpec().getNodeName().isEmpty() && !Pods.finished(pod))
            .toList();
    List<String> holding =
        pods.stream()
            .filter(pod -> pod.getSpec().getNodeName().equals(holder))
            .map(pod -> pod.getMetadata().getName())
            .toList();
    if (holding.isEmpty() && (holder == null || detached(name, holder))) {
      unusedSince.remove(name);
      told.removeAll(name);
      String next = pods.isEmpty() ? "" : pods.get(0).getSpec().getNodeName();
      return next.equals(holder)
          ? Future.succeededFuture()
          : client
              .update(
                  Kinds.PERSISTENT_VOLUME,
                  ObjectMetas.edit(
                      volume, metadata -> metadata.putAnnotations(HollowLabels.ATTACHED_TO, next)))
              .onSuccess(
                  attached ->
                      pods.stream()
                          .filter(pod -> pod.getSpec().getNodeName().equals(next))
                          .forEach(
                              pod ->
                                  client.normal(
                                      Kinds.POD,
                                      pod.getMetadata(),
                                      "SuccessfulAttachVolume",
                                      "AttachVolume.Attach succeeded for volume \""
                                          + name
                                          + "\" ")));
    }
    if (!holding.isEmpty()) {
      unusedSince.remove(name);
    }
    for (Pod pod : pods) {
      if (!pod.getSpec().getNodeName().equals(holder)
          && told.put(name, pod.getMetadata().getUid())) {
        client.warning(
            Kinds.POD,
            pod.getMetadata(),
            "FailedAttachVolume",
            "Multi-Attach error for volume \""
                + name
                + "\" "
                + (holding.isEmpty()
                    ? "Volume is already exclusively attached to one node and can't be attached to another"
                    : "Volume is already used by pod(s) " + String.join(", ", holding)));
      }
    }
    return Future.succeededFuture();
  }

  private boolean exclusive(PersistentVolume volume) {
    PersistentVolumeSource source = volume.getSpec().getPersistentVolumeSource();
    CSIDriver driver = drivers.get(ObjectMetas.key("", source.getCsi().getDriver()));
    boolean attachable =
        source.hasCsi()
            ? driver == null
                || !driver.getSpec().hasAttachRequired()
                || driver.getSpec().getAttachRequired()
            : source.hasAwsElasticBlockStore()
                || source.hasGcePersistentDisk()
                || source.hasAzureDisk()
                || source.hasCinder()
                || source.hasVsphereVolume()
                || source.hasIscsi()
                || source.hasFc();
    return attachable && singleNode(volume.getSpec().getAccessModesList());
  }

  /** A node that is not Ready cannot say that it has unmounted the volume. */
  private boolean detached(String volume, String holder) {
    Node node = nodes.get(ObjectMetas.key("", holder));
    if (node == null
        || Nodes.ready(node)
        || node.getSpec().getTaintsList().stream()
            .anyMatch(taint -> taint.getKey().equals("node.kubernetes.io/out-of-service"))) {
      return true;
    }
    queue.addAfter(ObjectMetas.key("", volume), Duration.ofSeconds(1));
    return !client
        .now()
        .isBefore(unusedSince.computeIfAbsent(volume, unused -> client.now()).plus(FORCED_DETACH));
  }
}
