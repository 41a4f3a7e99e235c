{{- $name := printf "%s-console" (include "gecko.name" .) }}
{{- $labels := include "gecko.labels" (list . "console") }}
{{- $url := printf "http://%s.%s.svc:8081" $name .Release.Namespace }}
{{- with .Values.ingress }}
{{- if .host }}{{ $url = printf "%s://%s" (ternary "http" "https" (empty .tlsSecret)) .host }}{{ end }}
{{- end }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.console.storage.className }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ .Values.console.storage.size }}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      imagePullSecrets: {{ toJson .Values.images.pullSecrets }}
      nodeSelector: {{ toJson .Values.console.nodeSelector }}
      tolerations: {{ toJson .Values.console.tolerations }}
      securityContext: {{- include "gecko.podSecurity" . | nindent 8 }}
      containers:
        - name: console
          image: {{ .Values.images.console | quote }}
          imagePullPolicy: {{ .Values.images.pullPolicy }}
          args:
            - --data-dir=/data
            - --pod-account=system:serviceaccount:{{ .Release.Namespace }}:{{ include "gecko.name" . }}-model
            - --operator-url=http://{{ include "gecko.name" . }}-operator.{{ .Release.Namespace }}.svc:8080
            - {{ printf "--url=%s" (.Values.console.url | default $url) | quote }}
            - {{ printf "--egress=%s" (toJson .Values.egress) | quote }}
            - --keep-days={{ .Values.console.retention.days }}
            - --keep-media-mib={{ int .Values.console.retention.mediaMib }}
            - --keep-events={{ int .Values.console.retention.events }}
            - --max-backlog={{ int .Values.console.maxBacklog }}
            {{- with .Values.console.mediaUri }}
            - {{ printf "--media=%s" . | quote }}
            {{- end }}
          env:
            {{- include "gecko.s3Env" . | nindent 12 }}
            {{- with .Values.console.databaseSecret }}
            - {name: GECKO_DATABASE_URL, valueFrom: {secretKeyRef: {name: {{ quote . }}, key: uri}}}
            {{- end }}
          ports: [{name: ingest, containerPort: 8080}, {name: web, containerPort: 8081}]
          readinessProbe: {httpGet: {path: /healthz, port: ingest}, periodSeconds: 2, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: ingest}, initialDelaySeconds: 60, timeoutSeconds: 10}
          resources: {{ toJson .Values.console.resources }}
          securityContext: {{- include "gecko.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: token, mountPath: /var/run/secrets/gecko, readOnly: true}
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: {{ $name }}}}
        - {name: tmp, emptyDir: {}}
        - {name: token, projected: {sources: [{serviceAccountToken: {audience: gecko.video, path: token}}]}}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports: [{name: ingest, port: 8080}, {name: web, port: 8081}]
