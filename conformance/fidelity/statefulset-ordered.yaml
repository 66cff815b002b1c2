formatVersion: 1
description: A StatefulSet that starts, rolls and shrinks one pod at a time.
pools:
  - count: 5
steps:
  - name: create
    apply:
      namespaces: fidelity
      manifest:
        apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: db}
        spec:
          replicas: 8
          serviceName: db
          selector:
            matchLabels: {app: db}
          template:
            metadata:
              labels: {app: db}
              annotations:
                hollowmark.io/start-delay: 1500ms
                hollowmark.io/stop-delay: 1s
            spec:
              containers:
                - {name: main, image: "pause:3.10"}
    wait: {for: ready}
  - name: roll
    roll: {kind: StatefulSet}
    wait: {for: ready}
  - name: shrink
    scale: {kind: StatefulSet, replicas: 2}
    wait: {for: ready}
  - name: delete
    delete: {kind: StatefulSet}
    wait: {for: gone}
