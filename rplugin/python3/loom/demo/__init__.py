"""Simulated agents that write the real CLIs' files, for the demo, the tests and the benchmarks.

Nothing here imports the rest of loom, so the writers are an independent check on its readers.
"""
