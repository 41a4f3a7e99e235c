"""Fine-tunes a YOLOX graph in torch, on a few dozen frames of one fixed camera."""
