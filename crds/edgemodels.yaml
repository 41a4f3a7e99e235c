# Generated from gecko_core.api by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: edgemodels.gecko.video}
spec:
  group: gecko.video
  names:
    categories: [gecko]
    kind: EdgeModel
    plural: edgemodels
    shortNames: [em]
    singular: edgemodel
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].status', name: Ready, type: string}
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].reason', name: Reason, type: string}
    - {jsonPath: .status.stage, name: Stage, type: string}
    - {jsonPath: .spec.learned.f1, name: F1, type: number}
    - {jsonPath: .spec.learned.cost, name: Cost, type: number}
    - {jsonPath: .status.pods, name: Pods, type: integer}
    - {jsonPath: .status.streams, name: Streams, type: integer}
    - {jsonPath: .metadata.creationTimestamp, name: Age, type: date}
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].message', name: Message, type: string}
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A detector that model pods can run.
        properties:
          apiVersion: {description: The API group and version., type: string}
          kind: {description: The kind of resource., type: string}
          metadata: {type: object}
          spec:
            description: The weights, and what they cost to run.
            properties:
              classes:
                default: [person, bicycle, car, motorcycle, airplane, bus, train, truck, boat,
                    traffic light, fire hydrant, stop sign, parking meter, bench, bird, cat, dog,
                    horse, sheep, cow, elephant, bear, zebra, giraffe, backpack, umbrella, handbag,
                    tie, suitcase, frisbee, skis, snowboard, sports ball, kite, baseball bat,
                    baseball glove, skateboard, surfboard, tennis racket, bottle, wine glass, cup,
                    fork, knife, spoon, bowl, banana, apple, sandwich, orange, broccoli, carrot, hot
                    dog, pizza, donut, cake, chair, couch, potted plant, bed, dining table, toilet,
                    tv, laptop, mouse, remote, keyboard, cell phone, microwave, oven, toaster, sink,
                    refrigerator, book, clock, vase, scissors, teddy bear, hair drier, toothbrush]
                description: The classes in the order of the model's outputs. By default, COCO's 80.
                items: {maxLength: 63, minLength: 1, type: string}
                maxItems: 1280
                minItems: 1
                type: array
              decision:
                description: 'Yours to set on a model from the zoo: let a Candidate serve, or take a model
                  out of service.'
                enum: [Approve, RollBack]
                type: string
              demand:
                default: []
                description: GPU demand for each device class. For other classes it is learned.
                items:
                  description: What a model asks of one class of device (§III-B).
                  properties:
                    base: {default: 0, description: The share of the device that the model takes
                        with no stream., maximum: 1, minimum: 0, type: number}
                    deviceClass: {description: The device class that these figures hold for.,
                        maxLength: 63, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$', type: string}
                    perStream: {description: The share of the device that each stream adds.,
                        exclusiveMinimum: true, maximum: 1, minimum: 0, type: number}
                  required: [deviceClass, perStream]
                  type: object
                maxItems: 32
                type: array
              format:
                description: What the file does not tell of itself. It is seldom needed.
                properties:
                  family:
                    description: How its outputs are read. YOLOv8 stands for 8 to 11, and YOLO26 for
                      exports that give final boxes.
                    enum: [YOLOX, YOLOv5, YOLOv8, YOLO26, DETR]
                    type: string
                  inputSize: {description: 'The longer side of its input in pixels, for a file that takes
                      any size.', maximum: 2048, minimum: 32, type: integer}
                  pixels:
                    description: "What it was trained on: RGB from 0 to 1, BGR from 0 to 255, or RGB with
                      ImageNet's mean and spread."
                    enum: [RGB, BGR255, ImageNet]
                    type: string
                type: object
              learned:
                description: Set on a model that Gecko retrained.
                properties:
                  camera: {description: 'The Camera whose footage made it, or the first of them.',
                      maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$',
                    type: string}
                  cameras:
                    default: []
                    description: The cameras that it was trained on, each with its accuracy there.
                      Older models list none.
                    items:
                      description: How a retrained model did on one camera's held-out frames.
                      properties:
                        camera: {description: As NAMESPACE/NAME., maxLength: 320, type: string}
                        f1: {description: Against the golden model., type: number}
                        parentF1: {description: "The parent's, on the same frames.", type: number}
                      required: [camera, f1, parentF1]
                      type: object
                    maxItems: 512
                    type: array
                  checked:
                    description: Groups of classes, each scored as one on held-out frames and found
                      no worse than the parent.
                    items:
                      items: {maxLength: 63, minLength: 1, type: string}
                      maxItems: 1280
                      type: array
                    maxItems: 512
                    type: array
                  cost: {description: "Its CPU time for a frame, as a share of the generic model's. Older
                      models have none.", type: number}
                  descriptions:
                    additionalProperties: {type: string}
                    default: {}
                    description: The words that defined its classes, if any did. Its F1 is then its
                      agreement with the teacher.
                    type: object
                  f1: {description: 'Against the golden model, on the held-out frames of the scenes that
                      it may serve.', type: number}
                  heldOutFrames: {description: How many frames that is., type: integer}
                  namespace: {description: The namespace whose footage made it., maxLength: 63,
                      pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$', type: string}
                  parentF1: {description: "The parent's, on the same frames.", type: number}
                  role:
                    description: A Group model serves only its cameras, and a new camera gets only a
                      General one.
                    enum: [Large, General, Small, Group]
                    type: string
                  shared: {default: false, description: Whether it serves other namespaces too.,
                      type: boolean}
                  unixSeconds: {description: When it was learned. Older models do not say., format:
                      int64, type: integer}
                  unseen:
                    default: []
                    description: Classes that were looked for in those frames, but were neither
                      there nor falsely reported.
                    items: {maxLength: 63, minLength: 1, type: string}
                    maxItems: 1280
                    type: array
                required: [namespace, camera, checked, f1, parentF1, heldOutFrames]
                type: object
              memoryMib: {default: 300, description: The memory that a pod needs for this model
                  before it has streams., minimum: 1, type: integer}
              parent: {description: The model that this one was retrained from. Models with no
                  parent are tried first., maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$',
                type: string}
              weights:
                description: Where the model comes from.
                properties:
                  sha256: {description: "The file's SHA-256, in hexadecimal. A file that differs is never
                      loaded.", maxLength: 64, pattern: '^[0-9a-fA-F]{64}$', type: string}
                  uri:
                    description: A detector's ONNX file, at a URL or at s3://BUCKET/KEY.
                    maxLength: 4096
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - {message: 'must start with https://, http:// or s3://', rule: "self.matches('^(https?|s3)://[^/]')"}
                required: [uri, sha256]
                type: object
            required: [weights]
            type: object
            x-kubernetes-validations:
            - {message: demand names a device class twice, rule: 'self.demand.all(a, self.demand.exists_one(b,
                a.deviceClass == b.deviceClass))'}
          status:
            default:
              conditions: []
              learnedDemand: []
              observedGeneration: -1
              pods: 0
              replicas: []
              streams: 0
              withdrawnFrom: []
            description: Where the model runs.
            properties:
              conditions:
                default: []
                description: Ready always; Reconciling or Stalled beside it while it is false.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime: {description: When the status last changed., format:
                        date-time, type: string}
                    message: {description: 'The cause, for people.', type: string}
                    observedGeneration: {description: The generation of the spec that this condition
                        describes., type: integer}
                    reason: {description: 'The cause, as a stable word that scripts can match.',
                        type: string}
                    status:
                      description: Whether the condition holds.
                      enum: ['True', 'False', Unknown]
                      type: string
                    type: {description: 'Ready, Reconciling (waiting will help) or Stalled (someone has
                        to act).', type: string}
                  required: [type, status, reason, message, observedGeneration, lastTransitionTime]
                  type: object
                type: array
                x-kubernetes-list-map-keys: [type]
                x-kubernetes-list-type: map
              learnedDemand:
                default: []
                description: GPU demand as measured, for each device class that the model has run
                  on.
                items:
                  description: What a model asks of one class of device (§III-B).
                  properties:
                    base: {default: 0, description: The share of the device that the model takes
                        with no stream., maximum: 1, minimum: 0, type: number}
                    deviceClass: {description: The device class that these figures hold for.,
                        maxLength: 63, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$', type: string}
                    perStream: {description: The share of the device that each stream adds.,
                        exclusiveMinimum: true, maximum: 1, minimum: 0, type: number}
                  required: [deviceClass, perStream]
                  type: object
                type: array
              observedGeneration: {default: -1, description: The generation of the spec that this
                  status describes; -1 until the operator has seen it., type: integer}
              pods: {default: 0, description: How many they are., type: integer}
              replicas:
                default: []
                description: The pods that run this model.
                items:
                  description: One model pod.
                  properties:
                    node: {description: The node that it runs on., type: string}
                    pod: {description: "The pod's name, in the operator's namespace.", type: string}
                    provider: {description: 'The ONNX Runtime provider in use, once the model is warm.',
                      type: string}
                    streams: {description: How many streams it serves with this model., type:
                        integer}
                  required: [pod, node, streams]
                  type: object
                type: array
              stage:
                description: For a model from the zoo. Only a Promoted one is selected.
                enum: [Candidate, Promoted, RolledBack]
                type: string
              streams: {default: 0, description: How many streams they serve., type: integer}
              withdrawnFrom:
                default: []
                description: Cameras, as NAMESPACE/NAME, on which audits found it worse than its
                  parent. It serves only others.
                items: {type: string}
                type: array
            type: object
        required: [spec]
        type: object
        x-kubernetes-validations:
        - {fieldPath: .spec.weights.uri, message: 'a URL needs a host, and a port must be from 1 to 65535',
          rule: "has(self.status) || !has(self.spec) || !has(self.spec.weights) || !has(self.spec.weights.uri)
            || !self.spec.weights.uri.matches(r'(?i)^(rtsps?|https?|mqtts?|s3)://') || self.spec.weights.uri.matches(r'(?i)^(rtsps?|https?|mqtts?|s3)://([^/?#]*@)?(\\
            [[^/ ]+\\]|[^\\[:/?# ]+)(:(0*([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?)?([/?#].*)?$')"}
        - {fieldPath: .spec.weights.uri, message: 'a URL needs a host, and a port must be from 1 to 65535',
          rule: "self.spec == oldSelf.spec || !has(self.spec) || !has(self.spec.weights) || !has(self.spec.weights.uri)
            || !self.spec.weights.uri.matches(r'(?i)^(rtsps?|https?|mqtts?|s3)://') || self.spec.weights.uri.matches(r'(?i)^(rtsps?|https?|mqtts?|s3)://([^/?#]*@)?(\\
            [[^/ ]+\\]|[^\\[:/?# ]+)(:(0*([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?)?([/?#].*)?$')"}
    served: true
    storage: true
    subresources:
      status: {}
