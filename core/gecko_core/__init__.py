"""What Gecko's components share: API types, detections, the sync protocol and the planner."""
