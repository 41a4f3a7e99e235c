"""The systems that the evaluation compares: Gecko, and the paper's baselines."""
