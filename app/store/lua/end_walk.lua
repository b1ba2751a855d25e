if epoch() ~= args.epoch then return end
if is_new_store() then call('PUBLISH', K.CHANGES, '*') end
call('HSET', K.META, 'checked_until', score(args.checked_until))
call('HDEL', K.META, 'walk')
-- A gap since the walk began may have asked for another replay.
if tonumber(call('HGET', K.META, 'gaps')) == args.gaps then call('HDEL', K.META, 'replay') end
call('ZREMRANGEBYSCORE', K.RECOVERED, '-inf', score(args.forget_before))
