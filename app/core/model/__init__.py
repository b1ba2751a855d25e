"""The values that everything else works on: the stored state, its inputs and its effects."""
