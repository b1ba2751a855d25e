"""GitHub's REST API, as far as Steersman uses it."""
