formatVersion: 1
description: Scales ReplicationControllers behind Services while nodes report every 10 s, to weigh distinct pod IPs against a polling driver.

params:
  nodes: {default: 200, description: How many nodes}
  podsPerNode: {default: 10, description: "The pods for each node, in controllers of 10"}
  services: {default: 10, description: How many Services share the pods}
  podsPerSecond: {default: 100, description: The pace; 0 is unpaced}
  sharedIp: {default: false, description: "Give all pods one address, and merge equal addresses in Endpoints"}
  poll: {default: false, description: Wait by listing each controller's pods every second}

# Its subject is the latency of requests, which only the real clock measures.
clock: real

sharedPodIp: ${sharedIp}
controllers:
  qps: 200
  burst: 200
  mergeEqualAddresses: ${sharedIp}

pools:
  - count: ${nodes}
    statusReportFrequency: 10s

steps:
  - name: services
    apply:
      namespaces: latency
      copies: ${services}
      manifest:
        apiVersion: v1
        kind: Service
        metadata: {name: "service-${index}"}
        spec:
          selector: {service: "service-${index}"}
          ports: [{port: 80}]

  - name: create
    apply:
      namespaces: latency
      copies: ${ceil(nodes * podsPerNode / 10)}
      podsPerSecond: ${podsPerSecond}
      manifest:
        apiVersion: v1
        kind: ReplicationController
        metadata: {name: "app-${index}"}
        spec:
          replicas: 10
          selector: {app: "app-${index}"}
          template:
            metadata:
              labels: {app: "app-${index}", service: "service-${index % services}"}
            spec:
              terminationGracePeriodSeconds: 1
              containers:
                - {name: app, image: "pause:3.10"}
    wait: {for: ready, poll: "${poll}"}

  - name: scale-down
    scale: {kind: ReplicationController, replicas: 5, podsPerSecond: "${podsPerSecond}"}
    wait: {for: ready, poll: "${poll}"}

  - name: scale-up
    scale: {kind: ReplicationController, replicas: 10, podsPerSecond: "${podsPerSecond}"}
    wait: {for: ready, poll: "${poll}"}

  # One whole period, so that even a short run holds a report of every node.
  - pause: 11s

  - name: delete
    delete: {kind: ReplicationController}
    wait: {for: gone}
