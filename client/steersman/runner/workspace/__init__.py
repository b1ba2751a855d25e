"""A git worktree and a branch for each run. `steps` is what the loop uses."""
