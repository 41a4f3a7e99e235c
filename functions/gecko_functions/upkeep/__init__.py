"""Adds pretrained and users' models to the zoo, and deletes what is no longer needed."""
