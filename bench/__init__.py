"""Steersman beside Probot, and every other interface against its target. Run it with `script/bench`."""
