package io.hollowmark.apiserver.admission.dynamic;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.google.common.collect.ImmutableMap;
import io.hollowmark.apiserver.admission.AdmissionPlugin;
import io.hollowmark.apiserver.admission.AdmissionRequest;
import io.hollowmark.apiserver.builtin.Lister;
import io.hollowmark.apiserver.catalog.Catalog;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.storage.SelectionPredicate;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.admissionregistration.v1.ParamKind;
import io.hollowmark.k8s.admissionregistration.v1.ParamRef;
import io.hollowmark.k8s.admissionregistration.v1.ValidatingAdmissionPolicyBinding;
import io.hollowmark.k8s.admissionregistration.v1.ValidatingAdmissionPolicyBindingSpec;
import io.hollowmark.k8s.admissionregistration.v1.ValidatingAdmissionPolicySpec;
import io.hollowmark.k8s.meta.v1.StatusCause;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.runtime.loop.Future;
import java.util.ArrayList;
import java.util.List;

/** Evaluates each bound ValidatingAdmissionPolicy, once for each of its binding's parameters. */
public final class ValidatingPolicies implements AdmissionPlugin {
  private final WatchCaches caches;
  private final Catalog catalog;
  private final RequestMatcher matcher;
  private final Lister<CompiledPolicy> policies;
  private final Lister<ValidatingAdmissionPolicyBinding> bindings;

  public ValidatingPolicies(WatchCaches caches, Catalog catalog, RequestMatcher matcher) {
    this.caches = caches;
    this.catalog = catalog;
    this.matcher = matcher;
    policies = Lister.of(caches, Kinds.VALIDATING_ADMISSION_POLICY, CompiledPolicy::new);
    bindings = Lister.of(caches, Kinds.VALIDATING_ADMISSION_POLICY_BINDING);
  }

  /** No policy sees policies or bindings, so a broken one can always be removed. */
  @Override
  public boolean handles(AdmissionRequest request) {
    return !bindings.isEmpty()
        && !request.internal()
        && !request.kind().equals(Kinds.VALIDATING_ADMISSION_POLICY)
        && !request.kind().equals(Kinds.VALIDATING_ADMISSION_POLICY_BINDING);
  }

  @Override
  public Future<Void> validate(AdmissionRequest request) {
    List<CompiledPolicy.Denial> denials = new ArrayList<>();
    for (ValidatingAdmissionPolicyBinding binding : bindings.list("")) {
      CompiledPolicy policy = policies.get("", binding.getSpec().getPolicyName());
      if (policy != null && matcher.narrows(binding.getSpec().getMatchResources(), request)) {
        matcher
            .match(policy.spec().getMatchConstraints(), request)
            .ifPresent(reviewed -> evaluate(policy, binding, reviewed, denials));
      }
    }
    if (denials.isEmpty()) {
      return succeededFuture();
    }
    CompiledPolicy.Denial first = denials.get(0);
    int code =
        switch (first.reason()) {
          case "Forbidden" -> 403;
          case "RequestEntityTooLarge" -> 413;
          default -> 422;
        };
    throw new ApiException(
        request
            .forbidden(
                first.message(), StatusCause.newBuilder().setMessage(first.message()).build())
            .status()
            .toBuilder()
            .setCode(code)
            .setReason(first.reason())
            .build());
  }

  private void evaluate(
      CompiledPolicy policy,
      ValidatingAdmissionPolicyBinding binding,
      ReviewedRequest request,
      List<CompiledPolicy.Denial> denials) {
    String source =
        "ValidatingAdmissionPolicy '%s' with binding '%s'"
            .formatted(binding.getSpec().getPolicyName(), binding.getMetadata().getName());
    List<JsonNode> params;
    try {
      params = params(policy.spec(), binding.getSpec(), request.request().namespace());
    } catch (BadInput misconfigured) {
      if (!policy.failsOpen()) {
        denials.add(
            new CompiledPolicy.Denial(
                "Invalid",
                source
                    + " denied request: failed to configure binding: "
                    + misconfigured.getMessage()));
      }
      return;
    }
    List<String> actions = binding.getSpec().getValidationActionsList();
    for (JsonNode each : params) {
      for (CompiledPolicy.Denial denial : policy.evaluate(request, each)) {
        if (actions.contains("Deny")) {
          denials.add(
              new CompiledPolicy.Denial(
                  denial.reason(), source + " denied request: " + denial.message()));
        }
        if (actions.contains("Warn")) {
          request.request().warn("Validation failed for " + source + ": " + denial.message());
        }
      }
    }
  }

  private List<JsonNode> params(
      ValidatingAdmissionPolicySpec policy,
      ValidatingAdmissionPolicyBindingSpec binding,
      String requestNamespace) {
    if (!policy.hasParamKind()) {
      return List.of(NullNode.getInstance());
    }
    ParamKind wanted = policy.getParamKind();
    Resource<?> resource =
        catalog.all().stream()
            .filter(
                each ->
                    each.kind().name().equals(wanted.getKind())
                        && each.kind().apiVersion().equals(wanted.getApiVersion()))
            .findFirst()
            .orElseThrow(
                () ->
                    new BadInput(
                        "failed to find resource referenced by paramKind: '"
                            + wanted.getApiVersion()
                            + ", Kind="
                            + wanted.getKind()
                            + "'"));
    if (!binding.hasParamRef()) {
      return List.of(NullNode.getInstance());
    }
    ParamRef reference = binding.getParamRef();
    String namespace =
        reference.getNamespace().isEmpty() && resource.kind().namespaced()
            ? requestNamespace
            : reference.getNamespace();
    if (namespace.isEmpty() == resource.kind().namespaced()) {
      throw new BadInput(
          namespace.isEmpty()
              ? "cannot use namespaced paramRef in policy binding that matches cluster-scoped resources"
              : "paramRef.namespace must not be provided for a cluster-scoped `paramKind`");
    }
    Selector named =
        reference.getName().isEmpty()
            ? Selector.EVERYTHING
            : Selector.of(ImmutableMap.of(SelectionPredicate.NAME, reference.getName()));
    List<JsonNode> found =
        caches
            .of(resource.storageName())
            .select(resource.select(namespace, Selector.of(reference.getSelector()), named))
            .stream()
            .<JsonNode>map(entry -> ToJson.object(resource.kind(), resource.read(entry)))
            .toList();
    if (found.isEmpty() && reference.getParameterNotFoundAction().equals("Deny")) {
      throw new BadInput("no params found for policy binding with `Deny` parameterNotFoundAction");
    }
    return found;
  }
}
