formatVersion: 1
description: Namespaces are deleted while empty, with pods that stop at once, and with slow ones.
pools:
  - count: 10
steps:
  - name: namespaces
    steps:
      - apply:
          manifest: {apiVersion: v1, kind: Namespace, metadata: {name: empty}}
      - apply:
          manifest: {apiVersion: v1, kind: Namespace, metadata: {name: quick}}
      - apply:
          manifest: {apiVersion: v1, kind: Namespace, metadata: {name: slow}}
  - name: create-quick
    apply:
      namespaces: quick
      manifest:
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 60
          selector:
            matchLabels: {app: web}
          template:
            metadata:
              labels: {app: web}
            spec:
              containers:
                - {name: main, image: "pause:3.10"}
    wait: {for: ready}
  - name: create-slow
    apply:
      namespaces: slow
      manifest:
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 20
          selector:
            matchLabels: {app: web}
          template:
            metadata:
              labels: {app: web}
              annotations:
                hollowmark.io/stop-delay: 8s
            spec:
              terminationGracePeriodSeconds: 10
              containers:
                - {name: main, image: "pause:3.10"}
    wait: {for: ready}
  - name: delete-empty
    delete: {kind: Namespace, name: empty}
    wait: {for: gone}
  - name: delete-quick
    delete: {kind: Namespace, name: quick}
    wait: {for: gone}
  - name: delete-slow
    delete: {kind: Namespace, name: slow}
    wait: {for: gone}
