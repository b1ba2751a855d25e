"""Each measure starts what it needs, checks that the work was done, and yields rows."""
