formatVersion: 1
description: A Deployment with slow pods that surges by two, then one that is recreated.
pools:
  - count: 5
steps:
  - name: create
    apply:
      namespaces: fidelity
      manifest:
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 10
          minReadySeconds: 2
          strategy:
            rollingUpdate: {maxUnavailable: 0, maxSurge: 2}
          selector:
            matchLabels: {app: web}
          template:
            metadata:
              labels: {app: web}
              annotations:
                hollowmark.io/start-delay: 2s
                hollowmark.io/ready-delay: 1s
                hollowmark.io/stop-delay: 4s
            spec:
              containers:
                - {name: main, image: "pause:3.10"}
    wait: {for: ready}
  - name: roll
    roll: {kind: Deployment}
    wait: {for: ready}
  - name: recreate
    patch: {kind: Deployment, type: merge, with: {spec: {strategy: {type: Recreate, rollingUpdate: null}, template: {metadata: {annotations: {version: "3"}}}}}}
    wait: {for: ready}
  - name: delete
    delete: {kind: Deployment}
    wait: {for: gone}
