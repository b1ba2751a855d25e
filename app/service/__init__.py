"""Load, decide, commit: the one path that every surface and worker takes."""
