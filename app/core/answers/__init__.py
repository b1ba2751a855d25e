"""The types of answer that a question may ask for, and reading what a person typed against them."""
