# No images are published yet: `make bundle` builds these. See docs/install.md.
images:
  # Such as registry.example/gecko. It replaces all but the last part of every image's name.
  registry: ""
  operator: localhost/gecko-operator:0.1.0
  console: localhost/gecko-console:0.1.0
  # Knative asks a registry for any image that is not under dev.local/.
  functions: dev.local/gecko-functions:0.1.0
  seaweedfs: docker.io/chrislusf/seaweedfs:4.18
  # A device class names one of these keys, or an image of its own.
  edge:
    cpu: localhost/gecko-edge:0.1.0
    cuda: localhost/gecko-edge-cuda:0.1.0
    jetson: localhost/gecko-edge-jetson:0.1.0
  pullPolicy: IfNotPresent
  # Such as [{name: my-registry}].
  pullSecrets: []

# The way out, for model downloads, webhooks, S3 and external functions. Cameras never use it.
proxy:
  # Such as http://proxy.example:3128.
  url: ""
  # Hosts to reach directly, beside the cluster's own.
  noProxy: []

# The first EdgeModel.
genericModel:
  enabled: true
  name: yolox-nano
  # An https:// URL, or s3://BUCKET/KEY. Empty means the zoo, where `gecko zoo push` puts it.
  uri: https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0/yolox_nano.onnx
  sha256: c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d

# Selection and retraining. See docs/learning.md.
zoo:
  # If false, nothing is learned, and neither the functions nor SeaweedFS run.
  enabled: true
  # s3://BUCKET/PREFIX in an S3 of your own. Empty means the bundled SeaweedFS.
  uri: ""
  # Let models that one namespace's footage made serve the others.
  shareAcrossNamespaces: false
  # A model that transformers loads, or the name that `gecko zoo push --golden` printed.
  goldenModel: facebook/detr-resnet-50
  # A timm model. A zoo keeps the one that it was first built with.
  embeddingModel: timm/mobilenetv2_100.ra_in1k
  # The OWL-ViT model that finds described classes, or the name that `gecko zoo push --teacher` printed.
  teacherModel: google/owlvit-base-patch32
  # The SigLIP model that checks what it finds, or the name that `gecko zoo push --verifier` printed.
  verifierModel: google/siglip-base-patch16-224

functions:
  # auto means Knative Services where that API exists, and Deployments otherwise.
  knative: auto
  # Further environment variables, as in a container's spec.
  env: []
  # Knative refuses these two unless its feature flags allow them.
  nodeSelector: {}
  tolerations: []
  select:
    # An https:// URL of a function that runs elsewhere.
    url: ""
    resources:
      requests: {cpu: 50m, memory: 256Mi}
      limits: {cpu: "1", memory: 1Gi}
  retrain:
    url: ""
    # How many retrainings run at once, each in a pod of its own.
    maxConcurrent: 1
    # The most threads that torch runs. Keep it at the CPU limit.
    threads: 1
    # Overrides of the training settings, such as {steps: 1000}.
    recipe: {}
    # It is used only if `resources` asks for a GPU. Empty where the nodes' default runtime is NVIDIA's.
    runtimeClassName: nvidia
    # The small request gives way to model pods when a node is busy. To train on a GPU, add `nvidia.com/gpu: 1` to the limits.
    resources:
      requests: {cpu: 10m, memory: 1Gi}
      limits: {cpu: "1", memory: 3Gi}

# The bundled object store. It runs unless `zoo.uri` or `s3` names another.
seaweedfs:
  resources:
    requests: {cpu: 20m, memory: 192Mi}
  nodeSelector: {}
  tolerations: []
  storage:
    size: 10Gi
    # Empty means the cluster's default class.
    className: ""

# An S3 of your own: for `zoo.uri`, `console.mediaUri` and weights at s3:// addresses.
s3:
  # Empty means Amazon's.
  endpoint: ""
  region: us-east-1
  # A Secret in the release's namespace, with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
  # It may also hold AWS_ENDPOINT_URL_S3 and AWS_DEFAULT_REGION. Empty means gecko-s3, if that exists.
  credentialsSecret: ""

# Added to the built-in tx2, xavier, orin, cuda and cpu, or merged into them. See docs/placement.md.
deviceClasses: {}

# The classes that a node with no label may be given, while no node has one. Empty means that only labelled nodes run models.
detectedClasses: [cpu, cuda, orin]

# A camera that plays a recording, for examples/demo.yaml.
demo:
  enabled: false
  # A URL, or a file in the model pod's CPU image. This one is from Intel's sample-videos, CC BY 4.0.
  clip: https://raw.githubusercontent.com/intel-iot-devkit/sample-videos/57978890822836f2b4743852f04f62fc511757e4/one-by-one-person-detection.mp4

modelPods:
  tolerations: []
  # Further environment variables, as in a container's spec. Those named AWS_* go to the operator, which reads S3 for the pods.
  env: []
  # Results wait here while the console is away. Past this size, the oldest are lost and counted.
  outboxMib: 256
  # Keeps each outbox on a volume claim, so that it outlives its pod. See docs/outages.md.
  outboxClaims: true
  # The claims' StorageClass. Empty means the default one, if its volumeBindingMode is WaitForFirstConsumer.
  outboxStorageClass: ""

operator:
  # A second pod, on another node if there is one, that takes over when the first falls silent.
  standby: true
  resources:
    requests: {cpu: 50m, memory: 128Mi}
  nodeSelector: {}
  tolerations: []
  # How long the operator, and a console with no volume, stay on a lost node. Kubernetes' default is 300.
  nodeLossSeconds: 10

# The hosts that cameras and sinks may name.
egress:
  # Names, patterns such as "*.example.com", and networks such as 10.0.0.0/8. Empty means any.
  allowedHosts: []
  allowLinkLocal: false

console:
  # Where people and receivers reach it, for shared links and links to media. Empty means the Ingress, or the Service.
  url: ""
  # A Secret whose key `uri` is a postgresql:// URL. Empty means SQLite on the volume.
  databaseSecret: ""
  # s3://BUCKET/PREFIX for snapshots and clips. Empty means the volume.
  mediaUri: ""
  # Whichever is reached first. A million events take about 1 GB. 0 means no limit.
  retention: {days: 30, mediaMib: 6144, events: 2000000}
  # How long the measurements for reports are kept. 0 means no limit.
  measurementDays: 400
  # Events that may wait for one sink. Past that, the oldest are dropped.
  maxBacklog: 100000
  resources:
    requests: {cpu: 50m, memory: 128Mi}
  nodeSelector: {}
  tolerations: []
  storage:
    size: 10Gi
    # Empty means the cluster's default class.
    className: ""

# Search in words, which runs in the console. See docs/search.md.
search:
  # If false, no views of tracks are stored, and those that were are deleted.
  enabled: true
  # The share of one core that indexing may use, from 0.01 to 1.
  cores: 0.25
  # A SigLIP model on Hugging Face, or the name that `gecko zoo push --verifier` printed.
  model: google/siglip-base-patch16-224
  # If false, the model is taken only from the zoo.
  download: true

ingress:
  # The web page's host name. Empty means no Ingress.
  host: ""
  className: ""
  # A Secret with the host's certificate.
  tlsSecret: ""
  annotations: {}

# For the Prometheus Operator.
monitoring:
  serviceMonitor: false
  alerts: false
  # A ConfigMap that Grafana's sidecar picks up.
  dashboard: false
  # Labels that your Prometheus selects by.
  labels: {}

networkPolicy:
  enabled: true
  # NetworkPolicy peers that may read metrics. Empty means any.
  metricsFrom: []

rbac:
  # Add Gecko's resources to Kubernetes' view and edit roles. Viewers then see events and pictures too.
  aggregate: true
