formatVersion: 1
description: Eight StatefulSets whose pods start together.
pools:
  - count: 10
steps:
  - name: create
    apply:
      namespaces: fidelity
      copies: 8
      manifest:
        apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: db}
        spec:
          replicas: 20
          serviceName: db
          podManagementPolicy: Parallel
          selector:
            matchLabels: {app: db}
          template:
            metadata:
              labels: {app: db}
            spec:
              containers:
                - {name: main, image: "pause:3.10"}
    wait: {for: ready}
  - name: shrink
    scale: {kind: StatefulSet, replicas: 6}
    wait: {for: ready}
  - name: roll
    roll: {kind: StatefulSet}
    wait: {for: ready}
  - name: delete
    delete: {kind: StatefulSet}
    wait: {for: gone}
