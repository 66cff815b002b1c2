package io.hollowmark.cluster.upstream;

import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.runtime.Environment;

/**
 * kube-controller-manager reclaims a hostPath volume whose path has {@code /tmp/} in it by deleting
 * that folder on its own machine, which is the user's. No flag turns that off, so an admission
 * policy refuses such a volume.
 */
public final class HostPathGuard {
  private static final String POLICY =
      """
      metadata: {name: hollowmark-host-paths}
      spec:
        matchConstraints:
          resourceRules:
            - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [persistentvolumes]}
        validations:
          - expression: >-
              !has(object.spec.hostPath) || !object.spec.hostPath.path.contains('/tmp/')
              || object.spec.persistentVolumeReclaimPolicy != 'Delete'
            message: kube-controller-manager would delete that folder on this machine; use the reclaim policy Retain
      """;
  private static final String BINDING =
      """
      metadata: {name: hollowmark-host-paths}
      spec: {policyName: hollowmark-host-paths, validationActions: [Deny]}
      """;

  private HostPathGuard() {}

  /** Blocks until the server has stored the policy. */
  public static void install(Environment environment, ClusterAccess admin) {
    ApiClient client = ApiClient.connect(environment, admin, "hollow");
    try {
      create(client, Kinds.VALIDATING_ADMISSION_POLICY, POLICY);
      create(client, Kinds.VALIDATING_ADMISSION_POLICY_BINDING, BINDING);
    } finally {
      client.loop().run(client.transport()::close);
    }
  }

  private static <T extends Message> void create(ApiClient client, Kind<T> kind, String yaml) {
    client.loop().await(() -> client.create(kind, YamlFile.parse(kind.name(), yaml).object(kind)));
  }
}
