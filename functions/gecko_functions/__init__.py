"""The `select` and `retrain` functions (§III-B, §III-D). They know the zoo, and nothing of Kubernetes.

`server` or the command line passes a request to `service`. `selection` chooses a model for a scene.
`retraining` labels examples with the golden model, runs `training`, and checks the result. `upkeep`
adds models to the zoo and deletes old ones.
"""
