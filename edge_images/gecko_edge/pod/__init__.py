"""What connects the engine to a cluster: the operator, the console, Prometheus and the device."""
