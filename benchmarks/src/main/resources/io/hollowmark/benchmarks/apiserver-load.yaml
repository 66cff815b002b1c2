# A ReplicaSet's pod, and the two status patches that start it, with the fields a kubelet sends.
pod:
  metadata:
    labels: {app: web, pod-template-hash: 6d4cf56db6}
    ownerReferences:
      - {apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4cf56db6, uid: 0b5f1c0e-8d0c-4a55-9a55-2f6f3c1d7e10, controller: true, blockOwnerDeletion: true}
  spec:
    containers:
      - name: app
        image: registry.example/web:1.0
        ports: [{containerPort: 8080}]
        resources: {requests: {cpu: 100m, memory: 64Mi}}

starting:
  status:
    $setElementOrder/conditions: &order
      [{type: PodReadyToStartContainers}, {type: Initialized}, {type: Ready}, {type: ContainersReady}, {type: PodScheduled}]
    conditions:
      - {type: PodReadyToStartContainers, status: "False", observedGeneration: 1, lastProbeTime: null, lastTransitionTime: &bound "2025-01-01T00:00:00Z"}
      - {type: Initialized, status: "True", observedGeneration: 1, lastProbeTime: null, lastTransitionTime: *bound}
      - {type: Ready, status: "False", observedGeneration: 1, lastProbeTime: null, lastTransitionTime: *bound, reason: ContainersNotReady, message: &unready "containers with unready status: [app]"}
      - {type: ContainersReady, status: "False", observedGeneration: 1, lastProbeTime: null, lastTransitionTime: *bound, reason: ContainersNotReady, message: *unready}
      - {type: PodScheduled, observedGeneration: 1}
    containerStatuses:
      - name: app
        image: registry.example/web:1.0
        imageID: ""
        ready: false
        started: false
        restartCount: 0
        lastState: {}
        state: {waiting: {reason: ContainerCreating}}
        volumeMounts: &mounts
          - {name: kube-api-access-x7k2p, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true, recursiveReadOnly: Disabled}
    hostIP: 127.64.0.1
    hostIPs: [{ip: 127.64.0.1}]
    observedGeneration: 1
    startTime: *bound

running:
  status:
    $setElementOrder/conditions: *order
    conditions:
      - {type: PodReadyToStartContainers, status: "True", lastTransitionTime: &started "2025-01-01T00:00:02Z"}
      - {type: Ready, status: "True", lastTransitionTime: *started, reason: null, message: null}
      - {type: ContainersReady, status: "True", lastTransitionTime: *started, reason: null, message: null}
    containerStatuses:
      - name: app
        containerID: containerd://1111111111111111111111111111111111111111111111111111111111111111
        image: registry.example/web:1.0
        imageID: registry.example/web@sha256:2222222222222222222222222222222222222222222222222222222222222222
        ready: true
        started: true
        restartCount: 0
        lastState: {}
        allocatedResources: &requests {cpu: 100m, memory: 64Mi}
        resources: {requests: *requests}
        state: {running: {startedAt: *started}}
        volumeMounts: *mounts
    phase: Running
    podIP: 240.0.0.2
    podIPs: [{ip: 240.0.0.2}]
