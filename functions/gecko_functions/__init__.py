"""The `select` and `retrain` functions (§III-B, §III-D). They know the zoo, and nothing of Kubernetes.

`server` or the CLI passes a request to `service`. `selection` asks the `predictor`. `retraining`
labels with the golden model, runs `training`, has `promotion` judge the result, and has `scoring`
teach it to the predictor. `auditing` measures models in service, and `retention` bounds the zoo.
"""
