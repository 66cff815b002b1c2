# flags: --scheduler-qps 5 --scheduler-burst 10
formatVersion: 1
description: A scheduler whose client may send five requests a second sets the pace.
pools:
  - count: 10
steps:
  - name: create
    apply:
      namespaces: fidelity
      copies: 3
      manifest:
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 40
          selector:
            matchLabels: {app: web}
          template:
            metadata:
              labels: {app: web}
            spec:
              containers:
                - {name: main, image: "pause:3.10"}
    wait: {for: ready}
  - name: delete
    delete: {kind: Deployment}
    wait: {for: gone}
