package io.hollowmark.node.fidelity;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.fasterxml.jackson.databind.JsonNode;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.client.Response;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.policy.v1.Eviction;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.runtime.loop.Future;

/** The steps of a recording that are one request, and the same for a kubelet and a hollow node. */
public final class ApiSteps {
  private final ApiClient admin;
  private final String namespace;
  private final ObjectMeta node;
  private final ObjectMeta pod;

  public ApiSteps(ApiClient admin, String namespace, String node) {
    this.admin = admin;
    this.namespace = namespace;
    this.node = ObjectMetas.named("", node);
    pod = ObjectMetas.named(namespace, "p");
  }

  /** Takes the step whose {@code do} has these words. */
  public Future<?> take(String words) {
    return switch (words) {
      case "delete Pod p" -> admin.delete(Kinds.POD, pod);
      case "delete Pod p {\"gracePeriodSeconds\": 0}" -> forceDelete(pod);
      case "POST pods/eviction" ->
          admin.send(
              Call.to(Call.Verb.POST, Kinds.POD, pod)
                  .subresource("eviction")
                  .body(Kinds.EVICTION, Eviction.newBuilder().setMetadata(pod).build()));
      case "set gate condition True" ->
          patchStatus(
              Kinds.POD, pod, "{'conditions':[{'type':'example.test/gate','status':'True'}]}");
      case "update ConfigMap vol" ->
          patch(Kinds.CONFIG_MAP, ObjectMetas.named(namespace, "vol"), "{'data':{'K':'w'}}");
      case "taint the node example.test/t=x:NoExecute" ->
          patch(
              Kinds.NODE,
              node,
              "{'spec':{'taints':[{'key':'example.test/t','value':'x','effect':'NoExecute'}]}}");
      case "cordon", "uncordon" ->
          patch(Kinds.NODE, node, "{'spec':{'unschedulable':" + words.equals("cordon") + "}}");
      case "overwrite Ready condition with Unknown" ->
          patchStatus(
              Kinds.NODE,
              node,
              "{'conditions':[{'type':'Ready','status':'Unknown','reason':'NodeStatusUnknown'}]}");
      case "add extended resource to status.capacity" ->
          patchStatus(Kinds.NODE, node, "{'capacity':{'example.test/widget':'4'}}");
      case "delete the Lease" ->
          admin.delete(Kinds.LEASE, ObjectMetas.named("kube-node-lease", node.getName()));
      case "end" -> succeededFuture();
      default -> throw new IllegalArgumentException("no step is called \"" + words + "\"");
    };
  }

  Future<Void> forceDelete(ObjectMeta victim) {
    return admin.delete(Kinds.POD, victim, DeleteOptions.newBuilder().setGracePeriodSeconds(0));
  }

  Future<Response> patchStatus(Kind<?> kind, ObjectMeta object, String status) {
    return admin.send(
        Call.to(Call.Verb.PATCH, kind, object)
            .subresource("status")
            .body(PatchType.STRATEGIC, json("{'status':" + status + "}")));
  }

  static JsonNode json(String singleQuoted) {
    return Json.parse(singleQuoted.replace('\'', '"'));
  }

  private Future<Response> patch(Kind<?> kind, ObjectMeta object, String patch) {
    return admin.send(
        Call.to(Call.Verb.PATCH, kind, object).body(PatchType.STRATEGIC, json(patch)));
  }
}
