"""The stale windows, in seconds."""

STALE_WINDOWS = {"30m": 1800, "1h": 3600, "4h": 14400, "12h": 43200, "24h": 86400, "never": float("inf")}
