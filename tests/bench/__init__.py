"""Benchmarks, and the seeded histories that they run on."""
