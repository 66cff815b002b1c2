formatVersion: 1
description: Offers NUMA nodes pods that can and cannot be aligned, and waits for the scheduler's verdict on each.

scheduler:
  apiVersion: kubescheduler.config.k8s.io/v1
  kind: KubeSchedulerConfiguration
  profiles:
    - schedulerName: topology-aware
      plugins:
        multiPoint:
          enabled: [{name: NodeResourceTopologyMatch}]
      pluginConfig:
        - name: NodeResourceTopologyMatch
          args: {scoringStrategy: {type: MostAllocated}}

# Both nodes look large enough for every pod below. Only their zones tell.
pools:
  - name: roomy
    count: 1
    capacity: &machine {cpu: 64, memory: 128Gi}
    numa:
      zones: [{cpu: 30, memory: 60Gi}, {cpu: 32, memory: 64Gi}]
  - name: exhausted
    count: 1
    capacity: *machine
    numa:
      zones: [{cpu: 0, memory: 0}, {cpu: 0, memory: 0}]

steps:
  - name: too-wide-for-a-zone
    apply:
      namespaces: numa
      manifest:
        apiVersion: v1
        kind: Pod
        metadata: {name: too-wide}
        spec:
          schedulerName: topology-aware
          containers:
            - {name: a, image: "pause:3.10", resources: {limits: {cpu: 40, memory: 10Gi}}}
    wait: {for: unschedulable, message: cannot align container}

  - name: init-container-too-wide
    apply:
      namespaces: numa
      manifest:
        apiVersion: v1
        kind: Pod
        metadata: {name: wide-init}
        spec:
          schedulerName: topology-aware
          initContainers:
            - {name: init, image: setup, resources: {limits: {cpu: 40, memory: 10Gi}}}
          containers:
            - {name: a, image: "pause:3.10", resources: {limits: {cpu: 1, memory: 1Gi}}}
    wait: {for: unschedulable, message: cannot align init container}

  # The flaky case 18: two containers take a zone each, and neither zone has 20 CPUs left for the third.
  - name: third-container-lacks-cpu
    apply:
      namespaces: numa
      manifest:
        apiVersion: v1
        kind: Pod
        metadata: {name: three-containers}
        spec:
          schedulerName: topology-aware
          initContainers:
            - {name: init-a, image: setup, resources: &small {limits: {cpu: 4, memory: 10Gi}}}
            - {name: init-b, image: setup, resources: *small}
            - {name: init-c, image: setup, resources: *small}
          containers:
            - {name: a, image: "pause:3.10", resources: &large {limits: {cpu: 20, memory: 40Gi}}}
            - {name: b, image: "pause:3.10", resources: *large}
            - {name: c, image: "pause:3.10", resources: {limits: {cpu: 20, memory: 10Gi}}}
    wait: {for: unschedulable, message: cannot align container}

  - name: a-zone-for-each-container
    apply:
      namespaces: numa
      manifest:
        apiVersion: v1
        kind: Pod
        metadata: {name: two-containers}
        spec:
          schedulerName: topology-aware
          containers:
            - {name: a, image: "pause:3.10", resources: *large}
            - {name: b, image: "pause:3.10", resources: *large}
    wait: {for: ready}

  - name: on-the-roomy-node
    assert: {kind: Pod, namespace: numa, name: two-containers, each: {spec.nodeName: roomy-0}}

  # The node has 24 CPUs free, but 10 in one zone and 12 in the other.
  - name: what-is-left-is-split
    apply:
      namespaces: numa
      manifest:
        apiVersion: v1
        kind: Pod
        metadata: {name: latecomer}
        spec:
          schedulerName: topology-aware
          containers:
            - {name: a, image: "pause:3.10", resources: {limits: {cpu: 16, memory: 1Gi}}}
    wait: {for: unschedulable, message: cannot align container}
