formatVersion: 1
description: One large Deployment, at the pace of the ReplicaSet controller's client.
pools:
  - count: 20
steps:
  - name: create
    apply:
      namespaces: fidelity
      manifest:
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 250
          selector:
            matchLabels: {app: web}
          template:
            metadata:
              labels: {app: web}
            spec:
              containers:
                - {name: main, image: "pause:3.10"}
    wait: {for: ready}
  - name: roll
    roll: {kind: Deployment}
    wait: {for: ready}
  - name: shrink
    scale: {kind: Deployment, replicas: 150}
    wait: {for: ready}
  - name: delete
    delete: {kind: Deployment}
    wait: {for: gone}
