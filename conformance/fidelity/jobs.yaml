formatVersion: 1
description: A Job that runs in waves, a wide indexed one, and many small ones.
pools:
  - count: 10
steps:
  - name: waves
    apply:
      namespaces: fidelity
      manifest:
        apiVersion: batch/v1
        kind: Job
        metadata: {name: waves}
        spec:
          completions: 20
          parallelism: 4
          template:
            metadata:
              labels: {app: waves}
              annotations:
                hollowmark.io/run-for: 1500ms
            spec:
              restartPolicy: Never
              containers:
                - {name: main, image: "worker:1"}
    wait: {for: ready}
  - name: wide
    apply:
      namespaces: fidelity
      manifest:
        apiVersion: batch/v1
        kind: Job
        metadata: {name: wide}
        spec:
          completions: 200
          parallelism: 100
          completionMode: Indexed
          template:
            metadata:
              labels: {app: wide}
              annotations:
                hollowmark.io/run-for: 2s
            spec:
              restartPolicy: Never
              containers:
                - {name: main, image: "worker:1"}
    wait: {for: ready}
  - name: many
    apply:
      namespaces: fidelity
      copies: 40
      manifest:
        apiVersion: batch/v1
        kind: Job
        metadata: {name: small}
        spec:
          completions: 2
          parallelism: 2
          template:
            metadata:
              labels: {app: small}
              annotations:
                hollowmark.io/run-for: 1s
            spec:
              restartPolicy: Never
              containers:
                - {name: main, image: "worker:1"}
    wait: {for: ready}
  - name: delete
    delete: {kind: Job}
    wait: {for: gone}
