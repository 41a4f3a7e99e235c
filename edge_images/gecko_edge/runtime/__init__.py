"""The threads that carry frames from many cameras through one model. `engine` is the way in."""
