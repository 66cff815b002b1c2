formatVersion: 1
description: A DaemonSet whose pods start and stop slowly, two nodes at a time.
pools:
  - count: 10
steps:
  - name: create
    apply:
      namespaces: fidelity
      manifest:
        apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: agent}
        spec:
          minReadySeconds: 2
          updateStrategy:
            rollingUpdate: {maxUnavailable: 2}
          selector:
            matchLabels: {app: agent}
          template:
            metadata:
              labels: {app: agent}
              annotations:
                hollowmark.io/start-delay: 3s
                hollowmark.io/stop-delay: 2s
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
