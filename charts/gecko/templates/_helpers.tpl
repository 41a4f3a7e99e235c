{{- define "gecko.name" -}}
{{- ternary .Release.Name (printf "%s-gecko" .Release.Name) (contains "gecko" .Release.Name) | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{/* Takes (list $ COMPONENT). */}}
{{- define "gecko.labels" -}}
app.kubernetes.io/name: gecko
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "gecko.podSecurity" -}}
runAsNonRoot: true
runAsUser: 65532
runAsGroup: 65532
fsGroup: 65532
fsGroupChangePolicy: OnRootMismatch
seccompProfile: {type: RuntimeDefault}
{{- end -}}

{{- define "gecko.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end -}}

{{- define "gecko.s3Env" -}}
- {name: AWS_EC2_METADATA_DISABLED, value: "true"}
- {name: AWS_DEFAULT_REGION, value: {{ .Values.s3.region | quote }}}
{{- with .Values.s3.endpoint }}
- {name: AWS_ENDPOINT_URL_S3, value: {{ quote . }}}
{{- end }}
{{- with $secret := .Values.s3.credentialsSecret }}
{{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
- {name: {{ . }}, valueFrom: {secretKeyRef: {name: {{ quote $secret }}, key: {{ . }}}}}
{{- end }}
{{- end }}
{{- end -}}

{{- define "gecko.usesKnative" -}}
{{- $choice := toString .Values.functions.knative -}}
{{- if or (eq $choice "true") (and (eq $choice "auto") (.Capabilities.APIVersions.Has "serving.knative.dev/v1")) }}true{{ end -}}
{{- end -}}

{{- define "gecko.settings" -}}
{{- $name := include "gecko.name" . -}}
namespace: {{ .Release.Namespace | quote }}
deployment: {{ $name }}-operator
consoleAccount: system:serviceaccount:{{ .Release.Namespace }}:{{ $name }}-console
deviceClasses: {{ toJson .Values.deviceClasses }}
{{- with .Values.genericModel }}
{{- if .enabled }}
models:
  {{ .name | quote }}:
    weights: {uri: {{ .uri | quote }}, sha256: {{ .sha256 | quote }}}
{{- end }}
{{- end }}
{{- if .Values.zoo.uri }}
learning:
  tokenSecret: {{ $name }}-functions
  maxRetrainings: {{ int .Values.functions.retrain.maxConcurrent }}
  shareAcrossNamespaces: {{ .Values.zoo.shareAcrossNamespaces }}
  functions:
    {{- range list "select" "retrain" }}
    {{- $url := (index $.Values.functions .).url }}
    {{- if $url }}
    {{- if not (hasPrefix "https://" $url) }}{{ fail (printf "functions.%s.url must start with https://" .) }}{{ end }}
    {{ . }}: {url: {{ quote $url }}}
    {{- else if include "gecko.usesKnative" $ }}
    {{ . }}: {knativeService: {{ $name }}-{{ . }}}
    {{- else }}
    {{ . }}: {url: "http://{{ $name }}-{{ . }}.{{ $.Release.Namespace }}.svc:8080"}
    {{- end }}
    {{- end }}
{{- end }}
pods:
  {{- with .Values.zoo.uri }}
  zoo: {{ quote . }}
  {{- end }}
  egress: {{ toJson .Values.egress }}
  serviceAccount: {{ $name }}-model
  operatorUrl: http://{{ $name }}-operator.{{ .Release.Namespace }}.svc:8080
  consoleUrl: http://{{ $name }}-console.{{ .Release.Namespace }}.svc:8080
  images: {{ toJson .Values.images.edge }}
  imagePullPolicy: {{ .Values.images.pullPolicy }}
  imagePullSecrets: {{ toJson .Values.images.pullSecrets }}
  tolerations: {{ toJson .Values.modelPods.tolerations }}
  outboxMib: {{ int .Values.modelPods.outboxMib }}
  env:
    {{- include "gecko.s3Env" . | nindent 4 }}
    {{- range .Values.modelPods.env }}
    - {{ toJson . }}
    {{- end }}
{{- end -}}
