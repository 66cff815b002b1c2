package io.hollowmark.kube.object;

/** The keys of the labels that Kubernetes gives a meaning on a Node. */
public final class WellKnownLabels {
  public static final String HOSTNAME = "kubernetes.io/hostname";
  public static final String OS = "kubernetes.io/os";
  public static final String ARCH = "kubernetes.io/arch";
  public static final String ZONE = "topology.kubernetes.io/zone";
  public static final String REGION = "topology.kubernetes.io/region";

  private WellKnownLabels() {}
}
