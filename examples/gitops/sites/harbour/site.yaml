apiVersion: v1
kind: Namespace
metadata: {name: harbour}
---
apiVersion: gecko.video/v1alpha1
kind: Camera
metadata: {name: main-gate, labels: {view: entrance}}
spec:
  url: rtsp://main-gate.harbour.example/stream
