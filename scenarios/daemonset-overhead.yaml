formatVersion: 1
description: A 200m DaemonSet leaves no node room for 7.1-CPU jobs, and the autoscaler adds nodes in vain. Fails by design.

params:
  nodes: {default: 135, description: The nodes at the start; the pool may grow by 6}
  fixed: {default: false, description: Shrink the new jobs to 6900m}

let:
  newJobMillicores: ${7100 - 200 * fixed}

pools:
  - name: build
    count: ${nodes}
    capacity: {cpu: 8, memory: 52Gi}
    allocatable: {cpu: 7910m}
    autoscale: {max: "${nodes + 6}", delay: 2s, scanInterval: 500ms}

steps:
  # 753m on every node.
  - name: system-daemons
    apply:
      namespaces: build-system
      manifest:
        - apiVersion: apps/v1
          kind: DaemonSet
          metadata: {name: network-policy}
          spec:
            selector: {matchLabels: {app: network-policy}}
            template:
              metadata: {labels: {app: network-policy}}
              spec:
                tolerations: &everywhere [{operator: Exists}]
                containers:
                  - {name: agent, image: "pause:3.10", resources: {requests: {cpu: 400m}}}
        - apiVersion: apps/v1
          kind: DaemonSet
          metadata: {name: node-agents}
          spec:
            selector: {matchLabels: {app: node-agents}}
            template:
              metadata: {labels: {app: node-agents}}
              spec:
                tolerations: *everywhere
                containers:
                  - {name: agents, image: "pause:3.10", resources: {requests: {cpu: 353m}}}
    wait: {for: ready}

  # Each takes a node to itself, and leaves 57m.
  - name: running-jobs
    apply:
      namespaces: build-jobs
      manifest:
        apiVersion: batch/v1
        kind: Job
        metadata: {name: earlier}
        spec:
          parallelism: ${ceil(nodes / 2)}
          template:
            spec:
              restartPolicy: Never
              terminationGracePeriodSeconds: 1
              containers:
                - {name: test, image: "pause:3.10", resources: {requests: {cpu: 7100m}}}
    wait: {for: running}

  # It finds room on the idle nodes only.
  - name: new-daemon
    apply:
      namespaces: build-system
      manifest:
        apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: newcomer}
        spec:
          selector: {matchLabels: {app: newcomer}}
          template:
            metadata: {labels: {app: newcomer}}
            spec:
              tolerations: *everywhere
              containers:
                - {name: agent, image: "pause:3.10", resources: {requests: {cpu: 200m}}}
    wait: {for: unschedulable, message: Insufficient cpu}

  - name: new-jobs
    apply:
      namespaces: build-jobs
      manifest:
        apiVersion: batch/v1
        kind: Job
        metadata: {name: later}
        spec:
          parallelism: ${min(6, floor(nodes / 2))}
          template:
            spec:
              restartPolicy: Never
              terminationGracePeriodSeconds: 1
              containers:
                - {name: test, image: "pause:3.10", resources: {requests: {cpu: "${newJobMillicores}m"}}}

  # Its answer depends on whether the node that it samples had room for the new daemon pod.
  - name: autoscaler-says-both
    unless: ${fixed}
    steps:
      - pause: 15s
      - assert: {kind: Event, namespace: build-jobs, where: {reason: TriggeredScaleUp}}
      - assert: {kind: Event, namespace: build-jobs, where: {reason: NotTriggerScaleUp}}
      - assert: {kind: Node, name: build-*, atLeast: "${nodes + 1}"}

  - name: new-jobs-run
    wait: {step: new-jobs, for: running, stallAfter: 10s}
