formatVersion: 1
description: Silences nodes under a Deployment, and times how long its pods take to be noticed and replaced.

params:
  nodes: {default: 100, description: How many nodes}
  podsPerNode: {default: 5, description: The pods for each node}
  failures: {default: 3, description: How many nodes fall silent; the controllers evict from one every 10 s}
  gracePeriod: {default: 30s, description: "How long a node may be silent; upstream's default is 50s"}
  tolerationSeconds: {default: 5, description: "How long a pod stays on a lost node; upstream's default is 300"}

controllers:
  nodeMonitorGracePeriod: ${gracePeriod}

pools:
  - count: ${nodes}

steps:
  - name: create
    apply:
      namespaces: node-failure
      manifest:
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: ${nodes * podsPerNode}
          selector:
            matchLabels: {app: web}
          template:
            metadata:
              labels: {app: web}
            spec:
              terminationGracePeriodSeconds: 1
              tolerations:
                - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: "${tolerationSeconds}"}
              # Every node gets its share, so whichever fail had pods.
              topologySpreadConstraints:
                - maxSkew: 1
                  topologyKey: kubernetes.io/hostname
                  whenUnsatisfiable: DoNotSchedule
                  nodeTaintsPolicy: Honor
                  labelSelector:
                    matchLabels: {app: web}
              containers:
                - {name: web, image: "pause:3.10"}
    wait: {for: ready}

  - name: notice
    steps:
      - nodes: {stop: "${failures}"}
        wait: {for: notReady}
      - wait: {kind: Deployment, for: notReady}

  - name: replace
    wait: {kind: Deployment, for: ready, stallAfter: "${tolerationSeconds + 60}s"}

  - name: recover
    nodes: {resume: all}
    wait: {for: ready}

  - name: delete
    delete: {kind: Deployment}
    wait: {for: gone}
