"""RQ jobs, and what keeps them running."""
