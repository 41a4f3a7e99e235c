apiVersion: v2
name: gecko
description: Real-time video queries at the edge
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
