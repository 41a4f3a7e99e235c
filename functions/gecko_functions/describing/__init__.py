"""Labels frames for classes that are defined in words."""
