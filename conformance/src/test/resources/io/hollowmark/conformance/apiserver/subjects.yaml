# What the differential test sends. Each subject has a valid object, and changes to it, valid or
# not, that serve as patches and as parts of whole objects.
pod: &pod
  containers: [{name: app, image: "app:1"}]
template: &template
  metadata: {labels: {app: a}}
  spec: *pod
selector: &selector
  matchLabels: {app: a}

anyObject:
  - metadata: {labels: {tier: web}}
  - metadata: {labels: {tier: db, example.com/team: x}}
  - metadata: {labels: {tier: null}}
  - metadata: {labels: {"bad key": x}}
  - metadata: {annotations: {note: "é <b>"}}
  - metadata: {finalizers: [example.com/hold]}
  - metadata: {finalizers: null}
  - metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: o, uid: u1, controller: true}]}
  - metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: o, uid: u2}]}
  - metadata: {name: other}
  - misspelt: 1

# Changes to the spec of a pod, wherever a subject has one.
anyPod:
  - containers: [{name: app, image: "app:2"}]
  - containers: [{name: app, image: app}]
  - containers: [{name: side, image: "side:1"}, {name: app, image: "app:1"}]
  - containers: [{name: App, image: "app:1"}]
  - containers: [{name: app, image: "app:1", ports: [{containerPort: 80}, {name: dns, containerPort: 53, protocol: UDP}]}]
  - containers: [{name: app, image: "app:1", ports: [{containerPort: 70000}]}]
  - containers: [{name: app, image: "app:1", ports: [{containerPort: 81, name: NOT_A_PORT_NAME}]}]
  - containers: [{name: app, image: "app:1", resources: {limits: {cpu: "0.5", memory: 1024Mi}}}]
  - containers: [{name: app, image: "app:1", resources: {limits: {cpu: 1}, requests: {cpu: 2}}}]
  - containers: [{name: app, image: "app:1", resources: {requests: {cpu: "0.0001"}}}]
  - containers: [{name: app, image: "app:1", resources: {requests: {example.com/gpu: 1}}}]
  - containers: [{name: app, image: "app:1", resources: {requests: {cpus: 1}}}]
  - containers: [{name: app, image: "app:1", env: [{name: A, value: "1"}, {name: N, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]}]
  - containers: [{name: app, image: "app:1", readinessProbe: {httpGet: {port: 80}}}]
  - containers: [{name: app, image: "app:1", livenessProbe: {tcpSocket: {port: 80}, successThreshold: 2}}]
  - containers: [{name: app, image: "app:1", volumeMounts: [{name: data, mountPath: /data}]}]
  - initContainers: [{name: init, image: "init:1", restartPolicy: Always}]
  - initContainers: [{name: init, image: "init:1", readinessProbe: {tcpSocket: {port: 80}}}]
  - volumes: [{name: data}]
  - volumes: [{name: data, configMap: {name: settings}}]
  - nodeSelector: {disk: ssd}
  - nodeName: node-1
  - hostNetwork: true
  - restartPolicy: Never
  - activeDeadlineSeconds: 60
  - terminationGracePeriodSeconds: 5
  - tolerations: [{key: gpu, operator: Exists}]
  - tolerations: [{key: gpu, operator: Sometimes}]
  - schedulingGates: [{name: example.com/gate}]
  - priorityClassName: system-node-critical
  - serviceAccountName: absent
  - topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: *selector}]
  - affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In}]}]}}}

subjects:
  - plural: configmaps
    object: {apiVersion: v1, kind: ConfigMap, data: {a: "1"}}
    changes:
      - data: {a: "2", b: "3"}
      - data: {a: null}
      - data: {"a b": x}
      - data: {a: 1}
      - binaryData: {a: AAEC}
      - immutable: true
  - plural: secrets
    object: {apiVersion: v1, kind: Secret, data: {a: AAEC}}
    changes:
      - data: {b: "not base64"}
      - data: {b: AQ==}
      - type: kubernetes.io/tls
      - type: example.com/own
      - immutable: true
  - plural: pods
    podAt: /spec
    object: {apiVersion: v1, kind: Pod, spec: *pod}
    statuses:
      - {phase: Running, podIP: 240.0.0.2}
      - {phase: Succeeded}
      - conditions: [{type: Ready, status: "True"}]
      - conditions: [{type: Initialized, status: "False", reason: Waiting}]
      - containerStatuses: [{name: app, image: "app:1", imageID: "", ready: false, restartCount: 2, state: {waiting: {reason: CrashLoopBackOff}}}]
  - plural: deployments
    podAt: /spec/template/spec
    scales: true
    object: {apiVersion: apps/v1, kind: Deployment, spec: {selector: *selector, template: *template}}
    changes:
      - spec: {replicas: 3}
      - spec: {replicas: -1}
      - spec: {paused: true}
      - spec: {strategy: {type: Recreate}}
      - spec: {strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0}}}
      - spec: {strategy: {rollingUpdate: {maxSurge: 50%}}}
      - spec: {selector: {matchLabels: {app: b}}, template: {metadata: {labels: {app: b}}}}
      - spec: {template: {metadata: {labels: {app: c}}}}
    statuses: &replicas
      - {replicas: 2, readyReplicas: 1, observedGeneration: 1}
      - {replicas: -1}
  - plural: replicasets
    podAt: /spec/template/spec
    scales: true
    object: {apiVersion: apps/v1, kind: ReplicaSet, spec: {selector: *selector, template: *template}}
    changes:
      - spec: {replicas: 0}
      - spec: {minReadySeconds: 5}
    statuses: *replicas
  - plural: daemonsets
    podAt: /spec/template/spec
    object: {apiVersion: apps/v1, kind: DaemonSet, spec: {selector: *selector, template: *template}}
    changes:
      - spec: {updateStrategy: {type: OnDelete}}
      - spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 10%}}}
      - spec: {updateStrategy: {rollingUpdate: {maxSurge: 1}}}
      - spec: {updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}
    statuses:
      - {desiredNumberScheduled: 3, numberReady: 2}
      - {numberReady: -2}
  - plural: statefulsets
    podAt: /spec/template/spec
    scales: true
    object: {apiVersion: apps/v1, kind: StatefulSet, spec: {selector: *selector, template: *template}}
    changes:
      - spec: {replicas: 2}
      - spec: {serviceName: peers}
      - spec: {podManagementPolicy: Parallel}
      - spec: {updateStrategy: {rollingUpdate: {partition: 1}}}
      - spec: {updateStrategy: {type: OnDelete}}
    statuses: *replicas
  - plural: jobs
    podAt: /spec/template/spec
    object:
      apiVersion: batch/v1
      kind: Job
      spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}
    changes:
      - spec: {parallelism: 2}
      - spec: {completions: 3, completionMode: Indexed}
      - spec: {suspend: true}
      - spec: {backoffLimit: -1}
      - spec: {ttlSecondsAfterFinished: 10}
    statuses:
      - {active: 1}
      - {active: -1}
  - plural: services
    object: {apiVersion: v1, kind: Service, spec: {selector: {app: a}, ports: [{port: 80}]}}
    changes:
      - spec: {type: NodePort}
      - spec: {type: LoadBalancer}
      - spec: {type: ClusterIP}
      - spec: {type: ExternalName, externalName: example.com}
      - spec: {clusterIP: None}
      - spec: {clusterIP: 10.96.0.1}
      - spec: {sessionAffinity: ClientIP}
      - spec: {ports: [{name: web, port: 80, targetPort: http}, {name: tls, port: 443}]}
      - spec: {ports: [{port: 0}]}
  - plural: leases
    object: {apiVersion: coordination.k8s.io/v1, kind: Lease, spec: {holderIdentity: a}}
    changes:
      - spec: {renewTime: "2025-01-01T00:00:00.123456Z"}
      - spec: {leaseDurationSeconds: 40}
      - spec: {leaseDurationSeconds: 0}
      - spec: {leaseTransitions: -1}
  - plural: poddisruptionbudgets
    object: {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {selector: *selector, minAvailable: 1}}
    changes:
      - spec: {maxUnavailable: 1}
      - spec: {minAvailable: 50%}
      - spec: {minAvailable: 150%}
    statuses:
      - {disruptionsAllowed: 1, currentHealthy: 2, desiredHealthy: 1, expectedPods: 2}
  - plural: nodes
    global: true
    object: {apiVersion: v1, kind: Node}
    changes:
      - spec: {unschedulable: true}
      - spec: {podCIDR: 240.0.1.0/24}
      - spec: {podCIDR: 240.0.2.0/24}
      - spec: {podCIDR: nonsense}
      - spec: {taints: [{key: gpu, effect: NoSchedule}]}
      - spec: {taints: [{key: gpu, effect: Never}]}
    statuses:
      - capacity: {cpu: 4, memory: 8Gi}
      - conditions: [{type: Ready, status: "True"}]
      - addresses: [{type: InternalIP, address: 127.64.0.1}]
  - plural: priorityclasses
    global: true
    object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 10}
    changes:
      - value: 20
      - value: 2000000000
      - description: text
      - preemptionPolicy: Never
  - plural: widgets
    scales: true
    object: {apiVersion: example.com/v1, kind: Widget, spec: {size: 1}}
    changes:
      - spec: {size: 5}
      - spec: {size: 50}
      - spec: {size: big}
      - spec: {size: null}
      - spec: {colour: blue}
      - spec: {colour: green}
      - spec: {parts: [{name: a, count: 1}, {name: b}]}
      - spec: {parts: [{name: c}]}
      - spec: {free: {any: [1, {thing: true}]}}
    statuses:
      - {size: 3}
      - {size: three}

definition:
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: widgets.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Widget, plural: widgets}
    versions:
      - name: v1
        served: true
        storage: true
        subresources:
          status: {}
          scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}
        additionalPrinterColumns:
          - {name: Size, type: integer, jsonPath: .spec.size}
          - {name: Part, type: string, jsonPath: ".spec.parts[0].name"}
        schema:
          openAPIV3Schema:
            type: object
            properties:
              spec:
                type: object
                required: [size]
                properties:
                  size: {type: integer, maximum: 10}
                  colour: {type: string, enum: [red, blue], default: red}
                  free: {type: object, x-kubernetes-preserve-unknown-fields: true}
                  parts:
                    type: array
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys: [name]
                    items:
                      type: object
                      required: [name]
                      properties: {name: {type: string}, count: {type: integer, default: 2}}
              status:
                type: object
                properties: {size: {type: integer}}
