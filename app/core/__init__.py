"""The rules. Values in, values out: no clock, store, network or framework."""
