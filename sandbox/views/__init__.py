"""The model as GitHub's JSON. Views are shared between payloads: copy one before changing it."""
