# No images are published yet: docs/install.md shows how to build these and import them.
images:
  operator: localhost/gecko-operator:0.1.0
  console: localhost/gecko-console:0.1.0
  # A device class names one of these keys, or an image of its own.
  edge:
    cpu: localhost/gecko-edge:0.1.0
    cuda: localhost/gecko-edge-cuda:0.1.0
    jetson: localhost/gecko-edge-jetson:0.1.0
  pullPolicy: IfNotPresent
  pullSecrets: []

# The first EdgeModel.
genericModel:
  enabled: true
  name: yolox-nano
  # An https:// URL, or s3://BUCKET/KEY.
  uri: https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0/yolox_nano.onnx
  sha256: c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d

# For weights at s3:// addresses.
s3:
  # Empty means Amazon's.
  endpoint: ""
  region: us-east-1
  # A Secret in the release's namespace, with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
  credentialsSecret: ""

# Added to the built-in tx2, xavier, orin, cuda and cpu, or merged into them. See docs/placement.md.
deviceClasses: {}

modelPods:
  tolerations: []
  # Further environment variables, as in a container's spec.
  env: []
  # Results wait here while the console is away. Past this size, the oldest are lost and counted.
  outboxMib: 256

operator:
  resources:
    requests: {cpu: 50m, memory: 128Mi}
  nodeSelector: {}
  tolerations: []
  # How long the operator stays bound to a lost node. Kubernetes' own default is 300.
  nodeLossSeconds: 10

console:
  resources:
    requests: {cpu: 50m, memory: 128Mi}
  nodeSelector: {}
  tolerations: []
  storage:
    size: 10Gi
    # Empty means the cluster's default class.
    className: ""
