"""Loom with the real plugins that it works with. `make test-plugins` runs these."""
