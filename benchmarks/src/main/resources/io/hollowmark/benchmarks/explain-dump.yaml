# The objects of a synthetic dump. NODE, GROUP and MEMBER stand for numbers.
node:
  apiVersion: v1
  kind: Node
  metadata: {name: worker-NODE, creationTimestamp: &then "2026-01-01T00:00:00Z", labels: {kubernetes.io/hostname: worker-NODE, kubernetes.io/os: linux}}
  status:
    allocatable: {cpu: "32", memory: 256Gi, pods: "110"}
    conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-01-01T01:00:00Z", lastTransitionTime: *then}]
set: &set
  apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: app-GROUP, namespace: apps, uid: set-GROUP, generation: 1, creationTimestamp: *then}
  spec:
    replicas: 30
    selector: {matchLabels: &labels {app: app-GROUP, tier: backend}}
    template:
      metadata: {labels: *labels}
      spec: &spec
        containers:
          - name: app
            image: example.test/app:1.0
            imagePullPolicy: IfNotPresent
            env: [{name: MODE, value: production}, {name: POD, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}]
            ports: [{containerPort: 8080, name: http, protocol: TCP}]
            resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
            volumeMounts: [{name: token-MEMBER, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}]
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        serviceAccountName: default
        terminationGracePeriodSeconds: 30
        tolerations:
          - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
          - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
        volumes:
          - name: token-MEMBER
            projected:
              defaultMode: 420
              sources:
                - serviceAccountToken: {expirationSeconds: 3607, path: token}
                - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
                - downwardAPI: {items: [{path: namespace, fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}]}
  status: {observedGeneration: 1, replicas: 30, readyReplicas: 30, availableReplicas: 30}
stalledSet:
  <<: *set
  status: {observedGeneration: 1, replicas: 30}
pod: &pod
  apiVersion: v1
  kind: Pod
  metadata:
    name: app-GROUP-MEMBER
    namespace: apps
    uid: pod-GROUP-MEMBER
    creationTimestamp: *then
    labels: *labels
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: app-GROUP, uid: set-GROUP, controller: true, blockOwnerDeletion: true}]
  spec: {<<: *spec, nodeName: worker-NODE}
  status:
    phase: Running
    startTime: *then
    qosClass: Burstable
    conditions:
      - {type: PodReadyToStartContainers, status: "True", lastTransitionTime: *then}
      - {type: Initialized, status: "True", lastTransitionTime: *then}
      - {type: Ready, status: "True", lastTransitionTime: *then}
      - {type: ContainersReady, status: "True", lastTransitionTime: *then}
      - &scheduled {type: PodScheduled, status: "True", lastTransitionTime: *then}
    containerStatuses:
      - {name: app, containerID: "containerd://GROUP-MEMBER", image: "example.test/app:1.0", ready: true, started: true, restartCount: 0, state: {running: {startedAt: *then}}}
stalledPod:
  <<: *pod
  status:
    phase: Pending
    startTime: *then
    conditions: [*scheduled]
    containerStatuses: [{name: app, image: "example.test/app:1.0", state: {waiting: {reason: ImagePullBackOff}}}]
