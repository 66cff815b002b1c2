formatVersion: 1
description: Two tenants create the same DaemonSets behind one proxy, and the second's never get a pod. Fails by design.

params:
  nodes: {default: 1000, description: "How many nodes, which both tenants share"}
  fixed: {default: false, description: Create the PriorityClass on every partition}

# What belongs to no tenant goes to the first.
partitions:
  - {name: a-m}
  - {name: n-z, namespaces: ["[n-z]*"]}

pools:
  - count: ${nodes}

steps:
  - name: priority-class
    apply:
      everyPartition: ${fixed}
      manifest:
        apiVersion: scheduling.k8s.io/v1
        kind: PriorityClass
        metadata: {name: daemonset-priorityclass-0}
        value: 1000

  - name: daemonsets
    parallel:
      - name: tenant-alpha
        apply:
          namespaces: {prefix: alpha, count: 5}
          manifest: &daemonset
            apiVersion: apps/v1
            kind: DaemonSet
            metadata: {name: daemonset-0}
            spec:
              selector:
                matchLabels: {app: daemonset-0}
              template:
                metadata:
                  labels: {app: daemonset-0}
                spec:
                  priorityClassName: daemonset-priorityclass-0
                  terminationGracePeriodSeconds: 1
                  containers:
                    - name: agent
                      image: pause:3.10
                      resources:
                        requests: {cpu: 10m, memory: 10Mi}
        wait: {for: ready, stallAfter: 30s}
      - name: tenant-zeta
        apply:
          namespaces: {prefix: zeta, count: 5}
          manifest: *daemonset
        wait: {for: ready, stallAfter: 30s}
