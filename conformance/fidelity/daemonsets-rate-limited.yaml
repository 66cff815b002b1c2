formatVersion: 1
description: Four DaemonSets share two workers and one client.
pools:
  - count: 60
steps:
  - name: create
    apply:
      namespaces: {prefix: daemons, count: 4}
      manifest:
        apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: agent}
        spec:
          updateStrategy:
            rollingUpdate: {maxUnavailable: 50%}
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
