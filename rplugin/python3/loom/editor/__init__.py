"""What the editor asks of Python: the two windows, the actions, and the timer that drives the poller."""
