formatVersion: 1
description: Upgrades a healthy DaemonSet that replaces one pod at a time, which is too slow for a timeout of 15 minutes.

params:
  nodes: {default: 100, description: How many nodes}
  timeout: {default: 15m, description: How long the upgrade may take}
  fixed: {default: false, description: "Let a tenth of the pods be down at once, in place of the default of one"}

pools:
  - count: ${nodes}

steps:
  - name: install
    apply:
      namespaces: monitoring
      manifest:
        apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: agent}
        spec:
          selector:
            matchLabels: {app: agent}
          template:
            metadata:
              labels: {app: agent}
              annotations:
                hollowmark.io/image-pull: 8s
            spec:
              containers:
                - name: agent
                  image: agent:1
                  readinessProbe:
                    httpGet: {path: /ready, port: 8080}
                    initialDelaySeconds: 10
                    periodSeconds: 5
    wait: {for: ready}

  - name: fix
    when: ${fixed}
    patch:
      kind: DaemonSet
      with: {spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 10%}}}}

  - name: upgrade
    roll: {kind: DaemonSet}
    wait: {for: ready, timeout: "${timeout}"}
