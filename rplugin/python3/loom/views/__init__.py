"""Models in, lines and highlight spans out."""
