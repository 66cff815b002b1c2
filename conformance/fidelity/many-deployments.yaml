formatVersion: 1
description: Sixty Deployments of two pods, where status writes take much of each client's rate.
pools:
  - count: 10
steps:
  - name: create
    apply:
      namespaces: {prefix: team, count: 5}
      copies: 60
      manifest:
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 2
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
  - name: delete
    delete: {kind: Deployment}
    wait: {for: gone}
