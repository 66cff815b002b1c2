formatVersion: 1
description: Three nodes fall silent, and their pods are evicted and replaced.
pools:
  - count: 10
steps:
  - name: create
    apply:
      namespaces: fidelity
      manifest:
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 50
          selector:
            matchLabels: {app: web}
          template:
            metadata:
              labels: {app: web}
            spec:
              terminationGracePeriodSeconds: 1
              tolerations:
                - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 5}
              containers:
                - {name: main, image: "pause:3.10"}
    wait: {for: ready}
  # One step, since when a node is noticed depends on when it last renewed its Lease.
  - name: replace
    steps:
      - nodes: {stop: 3}
        wait: {for: notReady, stallAfter: 2m}
      - wait: {kind: Deployment, for: notReady}
      - wait: {kind: Deployment, for: ready}
  - name: recover
    nodes: {resume: all}
    wait: {for: ready}
