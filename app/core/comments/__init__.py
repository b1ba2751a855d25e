"""Finding the directives in a comment."""
