-- A web process can answer runners. After a start or a silence, that is the end of an outage.
-- Only a lease cares, and each has a timer within a day. Without one, an idle server writes nothing.
if not args.started and call('ZCOUNT', K.DUE, '(' .. NOW, score(now + 86400)) == 0 then return end
local _, since = answering()
-- One in the future means that the clock has stepped back.
if args.started or not since or tonumber(since) > now then
  call('HSET', K.META, 'answering_since', NOW)
else
  -- Not written to disk: without it, a restart of the store looks like the outage that it is.
  redis.set_repl(redis.REPL_NONE)
end
call('HSET', K.META, 'answering_until', score(now + args.trusted_for))
