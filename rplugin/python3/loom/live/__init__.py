"""What the agents are doing now: from changed files to the blocks of the board."""
