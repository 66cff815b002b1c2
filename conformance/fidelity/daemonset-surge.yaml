formatVersion: 1
description: A DaemonSet that starts each new pod beside the old one.
pools:
  - count: 100
steps:
  - name: create
    apply:
      namespaces: fidelity
      manifest:
        apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: agent}
        spec:
          updateStrategy:
            rollingUpdate: {maxUnavailable: 0, maxSurge: 10%}
          selector:
            matchLabels: {app: agent}
          template:
            metadata:
              labels: {app: agent}
            spec:
              containers:
                - {name: main, image: "pause:3.10"}
    wait: {for: ready}
  - name: roll
    roll: {kind: DaemonSet}
    wait: {for: ready}
  - name: delete
    delete: {kind: DaemonSet}
    wait: {for: gone}
