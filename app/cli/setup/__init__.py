"""Creating the GitHub App through the manifest flow."""
