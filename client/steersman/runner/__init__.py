"""`steersman run` and `steersman work`: a pipeline of commands, one leased step at a time."""
