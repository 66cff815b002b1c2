package io.hollowmark.node;

import io.hollowmark.kube.client.CallObserver;
import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.pki.CertificateAuthority;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a fleet runs, and where.
 *
 * @param authority of a control plane that Hollowmark started, to sign a certificate for each node;
 *     null for any other
 * @param observer hears of every node's requests, on that node's loop
 */
public record FleetConfig(
    ClusterAccess access,
    @Nullable CertificateAuthority authority,
    List<NodePool> pools,
    FleetOptions options,
    long seed,
    CallObserver observer) {}
