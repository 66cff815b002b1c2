package io.hollowmark.apiserver.admission.podsecurity;

import static java.util.stream.Collectors.toCollection;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.PodSecurityContext;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.SecurityContext;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A pod or a template that is being checked, with the violations found so far. */
record CheckedPod(ObjectMeta metadata, PodSpec spec, List<Violation> violations) {
  CheckedPod(ObjectMeta metadata, PodSpec spec) {
    this(metadata, spec, new ArrayList<>());
  }

  PodSecurityContext context() {
    return spec.getSecurityContext();
  }

  /** Init containers first. */
  Stream<Container> containers() {
    return Stream.concat(spec.getInitContainersList().stream(), spec.getContainersList().stream());
  }

  /** Names the containers whose security context is at fault; empty if none is. */
  String containersWith(Predicate<SecurityContext> fault) {
    return Violation.named(
        "container",
        containers()
            .filter(each -> fault.test(each.getSecurityContext()))
            .map(Container::getName)
            .toList());
  }

  /** The same, after the pod if its own context is at fault. */
  String setters(boolean podAtFault, Predicate<SecurityContext> fault) {
    return Violation.joined(" and ", podAtFault ? "pod" : "", containersWith(fault));
  }

  /** The forbidden values of a setting that the pod and each container can have, sorted. */
  SortedSet<String> values(
      Stream<String> ofPod, Function<SecurityContext, Stream<String>> ofContainer) {
    return Stream.concat(
            ofPod, containers().map(Container::getSecurityContext).flatMap(ofContainer))
        .collect(toCollection(TreeSet::new));
  }

  /** Records a violation, unless nobody is at fault. */
  void report(String reason, String offenders, String complaint) {
    if (!offenders.isEmpty()) {
      violations.add(new Violation(reason, offenders + complaint));
    }
  }

  /** The complaint about added capabilities that are not allowed; empty if there are none. */
  String addedCapabilities(Set<String> allowed) {
    Function<SecurityContext, Stream<String>> added =
        context ->
            context.getCapabilities().getAddList().stream().filter(name -> !allowed.contains(name));
    Set<String> names = values(Stream.empty(), added);
    return names.isEmpty()
        ? ""
        : containersWith(context -> added.apply(context).findAny().isPresent())
            + " must not include "
            + Violation.quoted(names)
            + " in securityContext.capabilities.add";
  }

  /** Reports the seccomp profiles that confine nothing, and returns whether there are any. */
  @CanIgnoreReturnValue
  boolean checkSeccompTypes() {
    Function<SecurityContext, Stream<String>> ofContainer =
        context ->
            unconfined(context.hasSeccompProfile(), context.getSeccompProfile().getType()).stream();
    Optional<String> ofPod =
        unconfined(context().hasSeccompProfile(), context().getSeccompProfile().getType());
    Set<String> types = values(ofPod.stream(), ofContainer);
    report(
        "seccompProfile",
        setters(ofPod.isPresent(), context -> ofContainer.apply(context).findAny().isPresent()),
        " must not set securityContext.seccompProfile.type to " + Violation.quoted(types));
    return !types.isEmpty();
  }

  /**
   * The type of a seccomp or AppArmor profile, if it is set and not one of the two that confine.
   */
  static Optional<String> unconfined(boolean set, String type) {
    return set && !type.equals("RuntimeDefault") && !type.equals("Localhost")
        ? Optional.of(type)
        : Optional.empty();
  }
}
