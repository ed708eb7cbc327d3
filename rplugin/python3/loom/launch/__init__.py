"""What the user starts: resumed and forked sessions, worktrees, pins and kept copies."""
