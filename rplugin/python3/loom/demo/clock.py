"""A clock for writing the past."""


class Clock:
    """Stands still at `now` until that is changed."""

    def __init__(self, now: float) -> None:
        self.now = now

    def __call__(self) -> float:
        return self.now
