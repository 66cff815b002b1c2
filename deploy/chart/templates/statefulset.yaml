{{- $shards := int .Values.shards }}
{{- $nodes := div (add (int .Values.nodes) $shards -1) $shards }}
{{- /* The costs of docs/several-machines.md: KiB a node and a pod; CPU-ms a node-minute and a pod. */}}
{{- $mebibytes := add 256 (div (mul $nodes (add 128 (mul 16 (int .Values.podsPerNode)))) 1024) }}
{{- $millicores := add 100 (div (mul $nodes 10) 60) (div (mul 5 (int .Values.podsPerSecond)) $shards) }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name | quote }}
  labels: &labels
    app.kubernetes.io/name: {{ .Chart.Name }}
    app.kubernetes.io/instance: {{ .Release.Name | quote }}
spec:
  replicas: {{ $shards }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nodes
          image: {{ .Values.image | quote }}
          args:
            - nodes
            - --kubeconfig=/etc/hollowmark/kubeconfig
            - --count={{ int .Values.nodes }}
            - --shard=$(SHARD)/{{ $shards }}
            - --metrics-port=9090
            - --metrics-address=0.0.0.0
            {{- range .Values.args }}
            - {{ toJson . }}
            {{- end }}
          env:
            - name: SHARD
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}
          ports:
            - {name: metrics, containerPort: 9090}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            timeoutSeconds: 10
            failureThreshold: 6
          {{- if .Values.resources }}
          resources: {{ toJson .Values.resources }}
          {{- else }}
          # No CPU limit, because throttling makes Leases late. The heap is sized from the memory limit.
          resources:
            requests: {cpu: {{ $millicores }}m, memory: {{ $mebibytes }}Mi}
            limits: {memory: {{ mul 2 $mebibytes }}Mi}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: target, mountPath: /etc/hollowmark, readOnly: true}
            # Where the native TLS and epoll libraries are unpacked.
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: target
          secret:
            secretName: {{ .Values.kubeconfig.secret | quote }}
            items: [{key: {{ .Values.kubeconfig.key | quote }}, path: kubeconfig}]
        - {name: tmp, emptyDir: {}}
