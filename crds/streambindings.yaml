# Generated from gecko_core.api by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: streambindings.gecko.video}
spec:
  group: gecko.video
  names:
    categories: [gecko]
    kind: StreamBinding
    plural: streambindings
    shortNames: [sb]
    singular: streambinding
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].status', name: Ready, type: string}
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].reason', name: Reason, type: string}
    - {jsonPath: .status.owner.model, name: Model, type: string}
    - {jsonPath: .status.owner.node, name: Node, type: string}
    - {jsonPath: .status.epoch, name: Epoch, type: integer}
    - {jsonPath: .status.handover.reason, name: Moving, type: string}
    - {jsonPath: .metadata.creationTimestamp, name: Age, type: date}
    - {jsonPath: '.status.conditions[?(@.type=="Ready")].message', name: Message, type: string}
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One attachment of a camera, shared by every query that it serves.
        properties:
          apiVersion: {description: The API group and version., type: string}
          kind: {description: The kind of resource., type: string}
          metadata: {type: object}
          spec:
            description: The camera, and the queries that share it.
            properties:
              camera: {description: The Camera that is attached., maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$',
                type: string}
              descriptions:
                additionalProperties: {type: string}
                default: {}
                description: The classes defined in words, if this attachment is for such.
                type: object
              queries:
                description: The VideoQueries that share this attachment.
                items: {maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$',
                  type: string}
                type: array
              slot: {default: 0, description: Tells a camera's bindings apart. It has several only
                  when no one model covers its queries., minimum: 0, type: integer}
            required: [camera, queries]
            type: object
            x-kubernetes-validations:
            - {message: a binding serves at least one query, rule: size(self.queries) > 0}
          status:
            default:
              conditions: []
              epoch: 0
              observedGeneration: -1
            description: Who serves the stream.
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
              epoch: {default: 0, description: 'Grows with each new owner. Track ids are minted from it,
                  and it fences old owners off.', type: integer}
              handover:
                description: The move that is under way.
                properties:
                  id: {description: Tells this attempt from earlier ones., type: string}
                  reason:
                    description: Why the stream moves.
                    enum: [Fork, Join, Drain, Rollout, Transfer]
                    type: string
                  step:
                    description: Warming until the destination acknowledges; Cutting until the
                      source has checkpointed.
                    enum: [Warming, Cutting]
                    type: string
                  to: {description: The destination pod., type: string}
                required: [id, to, reason, step]
                type: object
              learning: {description: 'The retraining that is queued or under way, how the last one ended,
                  or what hinders it.', type: string}
              observedGeneration: {default: -1, description: The generation of the spec that this
                  status describes; -1 until the operator has seen it., type: integer}
              owner:
                description: The one pod whose events count; absent while the stream waits for a
                  place.
                properties:
                  bootId: {description: The start of the pod's process that the epoch was granted
                      to; absent until it reports., type: string}
                  model: {description: The EdgeModel that it runs for this stream., type: string}
                  node: {description: The node that it runs on., type: string}
                  pod: {description: "The model pod's name, in the operator's namespace.", type:
                      string}
                required: [pod, node, model]
                type: object
              selected:
                description: The latest selection of a model.
                properties:
                  basis:
                    description: What the choice rests on. Shared is the namespace's common model,
                      for a scene not yet known.
                    enum: [Predictor, NearestScene, Shared, Generic]
                    type: string
                  f1: {description: What the model is expected to reach on this scene; absent if
                      that has not been measured., type: number}
                  id: {description: The pod's request that this answers., type: string}
                  model: {description: The EdgeModel that suits the scene best. The stream's pod
                      loads it when there is memory., type: string}
                  targetAccuracy: {description: "The F1 that it was selected to reach, if all the stream's
                      queries have a target.", type: number}
                required: [id, model, basis]
                type: object
              takeoverGapSeconds: {description: The time between the last frame that the previous
                  owner analysed and this owner's first., type: number}
            type: object
        required: [spec]
        type: object
    served: true
    storage: true
    subresources:
      status: {}
