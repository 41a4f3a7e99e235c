"""The operator's HTTP routes, which model pods and the console call."""
