# What every site asks.
apiVersion: gecko.video/v1alpha1
kind: VideoQuery
metadata: {name: entrances}
spec:
  objects: [person]
  cameraSelector: {matchLabels: {view: entrance}}
