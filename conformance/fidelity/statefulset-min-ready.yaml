formatVersion: 1
description: A StatefulSet whose pods must stay Ready for a while before the next one starts.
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
          replicas: 3
          minReadySeconds: 4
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
  - name: delete
    delete: {kind: StatefulSet}
    wait: {for: gone}
