"""Fine-tunes and prunes a YOLOX graph in torch, on a few dozen frames of each fixed camera."""
