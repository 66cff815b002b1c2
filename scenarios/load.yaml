formatVersion: 1
description: Creates, scales and deletes Deployments of mixed sizes, some of them behind Services.

params:
  nodes: {default: 100, description: How many nodes}
  podsPerNode: {default: 30, description: The pods for each node}
  services: {default: 50, description: "How many Services, at any size of cluster"}
  podsPerSecond: {default: 20, description: "The pace; 0 is unpaced, and then objectives are only reported"}

# A quarter of the pods are in Deployments of 250, a quarter in those of 30 and the rest in those of 5.
let:
  pods: ${nodes * podsPerNode}
  big: ${floor(pods / 4 / 250)}
  medium: ${floor(pods / 4 / 30)}
  small: ${floor((pods - 250 * big - 30 * medium) / 5)}
  single: ${pods - 250 * big - 30 * medium - 5 * small}
  resized: ${floor(small / 20)}
  spaces: ${max(1, floor(nodes / 100))}

objectives: {use: upstream, when: "${podsPerSecond}"}

pools:
  - count: ${nodes}

steps:
  # Service i selects copy i of each size.
  - name: services
    apply:
      namespaces: &namespaces {prefix: load, count: "${spaces}"}
      copies: ${services}
      manifest:
        apiVersion: v1
        kind: Service
        metadata: {name: "service-${index}"}
        spec:
          selector: {service: "service-${index}"}
          ports: [{port: 80}]

  - name: create
    steps:
      - apply:
          namespaces: *namespaces
          copies: ${big}
          podsPerSecond: ${podsPerSecond}
          manifest:
            apiVersion: apps/v1
            kind: Deployment
            metadata: {name: "big-${index}"}
            spec:
              replicas: 250
              selector: {matchLabels: {app: "big-${index}"}}
              template:
                metadata: {labels: {app: "big-${index}", service: "service-${index}"}}
                spec: &pod
                  terminationGracePeriodSeconds: 1
                  containers:
                    - name: app
                      image: pause:3.10
                      resources:
                        requests: {cpu: 5m, memory: 20Mi}
      - apply:
          namespaces: *namespaces
          copies: ${medium}
          podsPerSecond: ${podsPerSecond}
          manifest:
            apiVersion: apps/v1
            kind: Deployment
            metadata: {name: "medium-${index}"}
            spec:
              replicas: 30
              selector: {matchLabels: {app: "medium-${index}"}}
              template:
                metadata: {labels: {app: "medium-${index}", service: "service-${index}"}}
                spec: *pod
      - apply:
          namespaces: *namespaces
          copies: ${small}
          podsPerSecond: ${podsPerSecond}
          manifest:
            apiVersion: apps/v1
            kind: Deployment
            metadata: {name: "small-${index}"}
            spec:
              replicas: 5
              selector: {matchLabels: {app: "small-${index}"}}
              template:
                metadata: {labels: {app: "small-${index}", service: "service-${index}"}}
                spec: *pod
      - apply:
          namespaces: *namespaces
          copies: ${single}
          podsPerSecond: ${podsPerSecond}
          manifest:
            apiVersion: apps/v1
            kind: Deployment
            metadata: {name: "single-${index}"}
            spec:
              replicas: 1
              selector: {matchLabels: {app: "single-${index}"}}
              template:
                metadata: {labels: {app: "single-${index}"}}
                spec: *pod
    wait: {for: ready, timeout: 60m}

  # Medium ones grow by as many pods as small ones have given up, so the peak stays where it was.
  - name: scale
    when: ${resized}
    steps:
      - scale: {kind: Deployment, name: small-*, limit: "${5 * resized}", replicas: 3, podsPerSecond: "${podsPerSecond}"}
        wait: {for: ready}
      - scale: {kind: Deployment, name: medium-*, limit: "${resized}", replicas: 40, podsPerSecond: "${podsPerSecond}"}
        wait: {for: ready}

  - name: delete
    delete: {kind: Deployment, podsPerSecond: "${podsPerSecond}"}
    wait: {for: gone, timeout: 60m}
