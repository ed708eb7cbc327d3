"""Tests against the real agent CLIs and a fake model API. Run them with `make test-agents`."""
