formatVersion: 1
description: Creates DaemonSets on every node, rolls them to a new image and deletes them.

params:
  nodes: {default: 500, description: How many nodes}
  daemonSets: {default: 5, description: "How many DaemonSets, each in its own namespace"}
  maxUnavailable: {default: 50%, description: "How many pods of each may be down at once, or what share"}
  manifest: {default: "", description: "A file or folder of your own DaemonSets, which keep their update strategy"}
  timeout: {default: 15m, description: How long each step may take}

pools:
  - count: ${nodes}

steps:
  - name: create
    steps:
      - unless: ${manifest}
        apply:
          namespaces: {prefix: daemons, count: "${daemonSets}"}
          manifest:
            apiVersion: apps/v1
            kind: DaemonSet
            metadata: {name: agent}
            spec:
              selector:
                matchLabels: {app: agent}
              updateStrategy:
                rollingUpdate: {maxUnavailable: "${maxUnavailable}"}
              template:
                metadata:
                  labels: {app: agent}
                spec:
                  terminationGracePeriodSeconds: 1
                  containers:
                    - name: agent
                      image: pause:3.10
                      resources:
                        requests: {cpu: 10m, memory: 10Mi}
      - when: ${manifest}
        apply: {file: "${manifest}"}
    wait: {kind: DaemonSet, timeout: "${timeout}"}

  - name: roll
    roll: {kind: DaemonSet}
    wait: {for: ready, timeout: "${timeout}"}

  - name: delete
    delete: {kind: DaemonSet}
    wait: {for: gone, timeout: "${timeout}"}
