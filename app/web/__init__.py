"""The Flask app and its small async front."""
