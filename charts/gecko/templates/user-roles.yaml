{{- /* Kubernetes adds these to its own view, edit and admin roles. Viewing includes the console. */}}
{{- $name := include "gecko.name" . }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: {{ quote .Values.rbac.aggregate }}
rules:
  - apiGroups: [gecko.video]
    resources: [cameras, videoqueries, streambindings, edgemodels]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: {{ quote .Values.rbac.aggregate }}
rules:
  - apiGroups: [gecko.video]
    resources: [cameras, videoqueries]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
