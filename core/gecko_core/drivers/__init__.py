"""What a driver needs to run the planner. The operator, `gecko run` and the simulator are drivers."""
