-- A lock lasts seconds, which a restart of the store takes too, so it is not written to disk.
redis.set_repl(redis.REPL_NONE)
local key, holder = K.LOCK .. args.name, args.holder
if (call('GET', key) or holder) ~= holder then return 0 end
if args.milliseconds == 0 then call('DEL', key) else call('SET', key, holder, 'PX', args.milliseconds) end
return 1
