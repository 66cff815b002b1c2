package io.hollowmark.apiserver.builtin;

import static io.hollowmark.apiserver.resource.Option.ALL;
import static io.hollowmark.apiserver.resource.Option.CREATE_ON_UPDATE;
import static io.hollowmark.apiserver.resource.Option.GENERATION;
import static io.hollowmark.apiserver.resource.Option.INITIAL_STATUS;
import static io.hollowmark.apiserver.resource.Option.ORPHANS;
import static io.hollowmark.apiserver.resource.Option.RETURN_DELETED;
import static io.hollowmark.apiserver.resource.Option.STATUS;
import static io.hollowmark.apiserver.resource.Option.VERSION_REQUIRED;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import io.hollowmark.apiserver.resource.Option;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.resource.Scaling;
import io.hollowmark.apiserver.resource.Syntax;
import io.hollowmark.apiserver.storage.Entry;
import io.hollowmark.apiserver.storage.SelectableFields;
import io.hollowmark.apiserver.storage.SelectionPredicate;
import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.k8s.core.v1.Namespace;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.Secret;
import io.hollowmark.k8s.core.v1.Service;
import io.hollowmark.k8s.meta.v1.Unstructured;
import io.hollowmark.k8s.networking.v1.IPAddress;
import io.hollowmark.k8s.networking.v1.ServiceCIDR;
import io.hollowmark.k8s.policy.v1.PodDisruptionBudget;
import io.hollowmark.k8s.scheduling.v1.PriorityClass;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The list of built-in resources. Routing, discovery and OpenAPI all follow from it. */
public final class BuiltIn {
  private static final List<Resource<?>> LIST = new ArrayList<>();

  public static final Resource<Pod> PODS =
      add(Kinds.POD, STATUS, GENERATION, ALL, RETURN_DELETED)
          .alias("po")
          .ruledBy(new PodRules())
          .outlinedBy(PodOutline::decode)
          .with("binding")
          .with("eviction")
          .keptField(SelectionPredicate.NODE, pod -> pod.getSpec().getNodeName())
          .keptField("status.phase", pod -> pod.getStatus().getPhase())
          .field("spec.restartPolicy", pod -> pod.getSpec().getRestartPolicy())
          .field("spec.schedulerName", pod -> pod.getSpec().getSchedulerName())
          .field("spec.serviceAccountName", pod -> pod.getSpec().getServiceAccountName())
          .field("spec.hostNetwork", pod -> Boolean.toString(pod.getSpec().getHostNetwork()))
          .field("status.podIP", pod -> pod.getStatus().getPodIP())
          .field("status.nominatedNodeName", pod -> pod.getStatus().getNominatedNodeName());
  public static final Resource<Namespace> NAMESPACES =
      add(Kinds.NAMESPACE, STATUS)
          .alias("ns")
          .namedAs(Syntax.LABEL)
          .ruledBy(new NamespaceRules())
          .with("finalize")
          .unheededWithout(
              "Pod Security admission",
              namespace ->
                  !namespace
                      .getMetadata()
                      .getLabelsOrDefault("pod-security.kubernetes.io/enforce", "privileged")
                      .equals("privileged"))
          .keptField("status.phase", namespace -> namespace.getStatus().getPhase());
  public static final Resource<Service> SERVICES =
      add(Kinds.SERVICE, STATUS, ALL, CREATE_ON_UPDATE, RETURN_DELETED)
          .alias("svc")
          .namedAs(Syntax.HOST_LABEL)
          .ruledBy(new ServiceRules())
          .unheededWithout(
              "load balancer", service -> service.getSpec().getType().equals("LoadBalancer"))
          .keptField("spec.clusterIP", service -> service.getSpec().getClusterIP())
          .keptField("spec.type", service -> service.getSpec().getType());
  public static final Resource<Event> EVENTS =
      Events.core(add(Kinds.EVENT, CREATE_ON_UPDATE).alias("ev"));
  public static final Resource<io.hollowmark.k8s.events.v1.Event> NEW_EVENTS =
      Events.regrouped(add(Kinds.EVENT_V1, CREATE_ON_UPDATE).alias("ev"));
  public static final Resource<PodDisruptionBudget> BUDGETS =
      add(Kinds.POD_DISRUPTION_BUDGET, STATUS, GENERATION, VERSION_REQUIRED)
          .alias("pdb")
          .namedAs(Syntax.PATH_SEGMENT)
          .ruledBy(SmallRules.BUDGET);
  public static final Resource<PriorityClass> PRIORITY_CLASSES =
      add(Kinds.PRIORITY_CLASS, GENERATION).alias("pc").ruledBy(SmallRules.PRIORITY_CLASS);
  public static final Resource<IPAddress> IP_ADDRESSES =
      add(Kinds.IP_ADDRESS).alias("ip").namedAs(Syntax.PATH_SEGMENT);
  public static final Resource<ServiceCIDR> SERVICE_CIDRS =
      add(Kinds.SERVICE_CIDR, STATUS, INITIAL_STATUS);

  public static final Resource<Unstructured> DEFINITIONS =
      add(Kinds.CUSTOM_RESOURCE_DEFINITION, STATUS, GENERATION, VERSION_REQUIRED, RETURN_DELETED)
          .alias("crd")
          .alias("crds")
          .inCategory("api-extensions")
          .ruledBy(new DefinitionRules());

  /** Holds a deleted definition until its objects are gone. */
  public static final String DEFINITION_FINALIZER = "customresourcecleanup.apiextensions.k8s.io";

  static {
    add(Kinds.CONFIG_MAP).alias("cm").ruledBy(DataRules.CONFIG_MAP);
    add(Kinds.SECRET).ruledBy(DataRules.SECRET).keptField("type", Secret::getType);
    add(Kinds.ENDPOINTS, CREATE_ON_UPDATE).alias("ep").ruledBy(SmallRules.ENDPOINTS);
    add(Kinds.LIMIT_RANGE, CREATE_ON_UPDATE)
        .alias("limits")
        .unheededWithout("LimitRange admission");
    add(Kinds.NODE, STATUS, INITIAL_STATUS)
        .alias("no")
        .ruledBy(new NodeRules())
        .keptField(
            "spec.unschedulable", node -> Boolean.toString(node.getSpec().getUnschedulable()));
    add(Kinds.PERSISTENT_VOLUME, STATUS, RETURN_DELETED).alias("pv").ruledBy(StorageRules.VOLUME);
    add(Kinds.PERSISTENT_VOLUME_CLAIM, STATUS, RETURN_DELETED)
        .alias("pvc")
        .ruledBy(StorageRules.CLAIM)
        .unheededWithout("volume binder", claim -> claim.getSpec().getVolumeName().isEmpty());
    add(Kinds.POD_TEMPLATE, GENERATION, RETURN_DELETED).ruledBy(SmallRules.POD_TEMPLATE);
    add(Kinds.REPLICATION_CONTROLLER, STATUS, GENERATION, ALL, ORPHANS)
        .alias("rc")
        .ruledBy(ReplicaRules.CONTROLLER)
        .scaled(Scaling.USUAL)
        .field(
            "status.replicas",
            controller -> Integer.toString(controller.getStatus().getReplicas()));
    add(Kinds.RESOURCE_QUOTA, STATUS, RETURN_DELETED)
        .alias("quota")
        .unheededWithout("quota admission");
    add(Kinds.SERVICE_ACCOUNT, RETURN_DELETED).alias("sa").with("token");
    add(Kinds.CONTROLLER_REVISION);
    add(Kinds.DAEMON_SET, STATUS, GENERATION, ALL).alias("ds").ruledBy(new DaemonSetRules());
    add(Kinds.DEPLOYMENT, STATUS, GENERATION, ALL)
        .alias("deploy")
        .ruledBy(new DeploymentRules())
        .scaled(Scaling.USUAL);
    add(Kinds.REPLICA_SET, STATUS, GENERATION, ALL)
        .alias("rs")
        .ruledBy(ReplicaRules.SET)
        .scaled(Scaling.USUAL)
        .field("status.replicas", set -> Integer.toString(set.getStatus().getReplicas()));
    add(Kinds.STATEFUL_SET, STATUS, GENERATION, ALL)
        .alias("sts")
        .namedAs(Syntax.LABEL)
        .ruledBy(new StatefulSetRules())
        .scaled(Scaling.USUAL);
    add(Kinds.CRON_JOB, STATUS, GENERATION, ALL)
        .alias("cj")
        .ruledBy(SmallRules.CRON_JOB)
        .unheededWithout("CronJob controller");
    add(Kinds.JOB, STATUS, GENERATION, ALL, ORPHANS)
        .ruledBy(new JobRules())
        .field("status.successful", job -> Integer.toString(job.getStatus().getSucceeded()));
    add(Kinds.HORIZONTAL_POD_AUTOSCALER, STATUS, ALL).alias("hpa").unheededWithout("autoscaler");

    add(Kinds.LEASE, CREATE_ON_UPDATE, VERSION_REQUIRED).ruledBy(SmallRules.LEASE);
    add(Kinds.ENDPOINT_SLICE, GENERATION).ruledBy(SmallRules.ENDPOINT_SLICE);
    add(Kinds.RUNTIME_CLASS, CREATE_ON_UPDATE);
    add(Kinds.CERTIFICATE_SIGNING_REQUEST, STATUS)
        .alias("csr")
        .namedAs(Syntax.PATH_SEGMENT)
        .with("approval")
        .unheededWithout("certificate signer")
        .field("spec.signerName", request -> request.getSpec().getSignerName());
    add(Kinds.CSI_DRIVER, RETURN_DELETED);
    add(Kinds.CSI_NODE, RETURN_DELETED);
    add(Kinds.CSI_STORAGE_CAPACITY);
    add(Kinds.STORAGE_CLASS, RETURN_DELETED).alias("sc").ruledBy(StorageRules.CLASS);
    add(Kinds.VOLUME_ATTACHMENT, STATUS, RETURN_DELETED).unheededWithout("volume attacher");
    add(Kinds.VOLUME_ATTRIBUTES_CLASS, RETURN_DELETED).alias("vac");
    add(Kinds.DEVICE_CLASS, GENERATION, RETURN_DELETED);
    add(Kinds.RESOURCE_CLAIM, STATUS, RETURN_DELETED);
    add(Kinds.RESOURCE_CLAIM_TEMPLATE, RETURN_DELETED).unheededWithout("resource claim controller");
    add(Kinds.RESOURCE_SLICE, GENERATION, RETURN_DELETED)
        .keptField(SelectionPredicate.NODE, slice -> slice.getSpec().getNodeName())
        .keptField("spec.driver", slice -> slice.getSpec().getDriver());
    add(Kinds.INGRESS, STATUS, GENERATION).alias("ing").unheededWithout("ingress controller");
    add(Kinds.INGRESS_CLASS, GENERATION);
    add(Kinds.NETWORK_POLICY, GENERATION).alias("netpol").unheededWithout("pod network");
    add(Kinds.CLUSTER_ROLE, CREATE_ON_UPDATE).namedAs(Syntax.PATH_SEGMENT);
    add(Kinds.CLUSTER_ROLE_BINDING, CREATE_ON_UPDATE).namedAs(Syntax.PATH_SEGMENT);
    add(Kinds.ROLE, CREATE_ON_UPDATE).namedAs(Syntax.PATH_SEGMENT);
    add(Kinds.ROLE_BINDING, CREATE_ON_UPDATE).namedAs(Syntax.PATH_SEGMENT);
    add(Kinds.MUTATING_WEBHOOK_CONFIGURATION, GENERATION)
        .inCategory("api-extensions")
        .unheededWithout("webhook admission");
    add(Kinds.VALIDATING_WEBHOOK_CONFIGURATION, GENERATION)
        .inCategory("api-extensions")
        .unheededWithout("webhook admission");
    add(Kinds.VALIDATING_ADMISSION_POLICY, STATUS, GENERATION)
        .inCategory("api-extensions")
        .unheededWithout("policy admission");
    add(Kinds.VALIDATING_ADMISSION_POLICY_BINDING, GENERATION)
        .inCategory("api-extensions")
        .unheededWithout("policy admission");
    add(Kinds.FLOW_SCHEMA, STATUS, GENERATION).unheededWithout("priority and fairness");
    add(Kinds.PRIORITY_LEVEL_CONFIGURATION, STATUS, GENERATION)
        .unheededWithout("priority and fairness");

    add(Kinds.API_SERVICE, STATUS)
        .namedAs(Syntax.PATH_SEGMENT)
        .inCategory("api-extensions")
        .unheededWithout("API aggregation");
  }

  private BuiltIn() {}

  public static List<Resource<?>> all() {
    return Collections.unmodifiableList(LIST);
  }

  /**
   * What selectors read of an object that another process has stored. For a custom one, that is its
   * labels.
   */
  public static SelectableFields traits(String shelf, ByteString object) {
    return LIST.stream()
        .filter(each -> each.kind().resource().equals(shelf))
        .findFirst()
        .map(each -> each.traits(object))
        .orElseGet(() -> DEFINITIONS.traits(Entry.metadataField(object)));
  }

  private static <T extends Message> Resource<T> add(Kind<T> kind, Option... options) {
    Resource<T> resource = new Resource<>(kind, options);
    LIST.add(resource);
    return resource;
  }
}
