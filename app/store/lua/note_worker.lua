-- A worker is alive. It says so every few seconds, so that is not written to disk.
redis.set_repl(redis.REPL_NONE)
call('ZADD', K.WORKERS, score(args.at), args.worker)
call('ZREMRANGEBYSCORE', K.WORKERS, '-inf', score(args.at - args.silence))
