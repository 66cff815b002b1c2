formatVersion: 1
description: Forty nodes join, and the node controller's client lifts their taints.
pools:
  - count: 5
steps:
  - name: create
    apply:
      namespaces: fidelity
      manifest:
        apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: agent}
        spec:
          selector:
            matchLabels: {app: agent}
          template:
            metadata:
              labels: {app: agent}
            spec:
              containers:
                - {name: main, image: "pause:3.10"}
    wait: {for: ready}
  - name: join
    nodes: {add: 40}
    wait: {for: ready}
  - name: cover
    wait: {kind: DaemonSet, for: ready}
