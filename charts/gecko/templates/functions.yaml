{{- /* A pod spec that Knative's webhook takes as it is, so the security context is the container's. */}}
{{- define "gecko.functionPod" -}}
{{- $root := first . }}
{{- $function := last . }}
{{- $own := index $root.Values.functions $function -}}
automountServiceAccountToken: false
enableServiceLinks: false
{{- with $root.Values.images.pullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- with $root.Values.functions.nodeSelector }}
nodeSelector: {{ toJson . }}
{{- end }}
{{- with $root.Values.functions.tolerations }}
tolerations: {{ toJson . }}
{{- end }}
containers:
  - name: function
    image: {{ include "gecko.image" (list $root $root.Values.images.functions) }}
    imagePullPolicy: {{ $root.Values.images.pullPolicy }}
    args:
      - {{ $function }}
      - {{ printf "--zoo=%s" (include "gecko.zoo" $root) | quote }}
      - --token-file=/var/run/secrets/gecko/token
      {{- if eq $function "retrain" }}
      - {{ printf "--golden-model=%s" $root.Values.zoo.goldenModel | quote }}
      - {{ printf "--embedding-model=%s" $root.Values.zoo.embeddingModel | quote }}
      - {{ printf "--teacher-model=%s" $root.Values.zoo.teacherModel | quote }}
      - {{ printf "--verifier-model=%s" $root.Values.zoo.verifierModel | quote }}
      - {{ printf "--recipe=%s" (toJson $own.recipe) | quote }}
      {{- end }}
    env:
      - {name: OMP_NUM_THREADS, value: {{ $own.threads | default 1 | quote }}}
      {{- include "gecko.env" $root | nindent 6 }}
      {{- range $root.Values.functions.env }}
      - {{ toJson . }}
      {{- end }}
    ports: [{containerPort: 8080}]
    readinessProbe: {httpGet: {path: /healthz, port: 8080}, periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 30}
    resources: {{ toJson $own.resources }}
    securityContext:
      runAsNonRoot: true
      runAsUser: 65532
      runAsGroup: 65532
      seccompProfile: {type: RuntimeDefault}
      {{- include "gecko.containerSecurity" $root | nindent 6 }}
    volumeMounts:
      - {name: token, mountPath: /var/run/secrets/gecko, readOnly: true}
      - {name: s3, mountPath: /var/run/secrets/s3, readOnly: true}
      - {name: tmp, mountPath: /tmp}
volumes:
  - {name: token, secret: {secretName: {{ include "gecko.name" $root }}-functions}}
  - {{ include "gecko.s3Volume" $root }}
  - {name: tmp, emptyDir: {}}
{{- end }}

{{- range $function := list "select" "retrain" }}
{{- $own := index $.Values.functions $function }}
{{- $name := printf "%s-%s" (include "gecko.name" $) $function }}
{{- $labels := include "gecko.labels" (list $ $function) }}
{{- $replicas := int ($own.maxConcurrent | default 1) }}
{{- if or (not (include "gecko.zoo" $)) $own.url }}
{{- else if include "gecko.usesKnative" $ }}
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: {{ $name }}
  labels:
    {{- $labels | nindent 4 }}
    networking.knative.dev/visibility: cluster-local
spec:
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      annotations:
        autoscaling.knative.dev/min-scale: "0"
        autoscaling.knative.dev/max-scale: {{ quote $replicas }}
    spec:
      timeoutSeconds: 300
      containerConcurrency: {{ ternary 1 0 (eq $function "retrain") }}
      {{- include "gecko.functionPod" (list $ $function) | nindent 6 }}
{{- else }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ $replicas }}
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      {{- include "gecko.functionPod" (list $ $function) | nindent 6 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports: [{name: http, port: 8080}]
{{- end }}
{{- end }}
