-- Closes the gaps that came before this catch-up began. Returns 1 if any was open.
local meta = call('HMGET', K.META, 'born', 'gaps', 'gaps_closed', 'sure_until')
if tonumber(meta[1]) ~= args.born then return 0 end

local gaps, closed = tonumber(meta[2]), tonumber(meta[3] or 0)
call('HSET', K.META, 'checked_until', score(args.checked_until), 'clock_offset', score(args.clock_offset))
call('HSET', K.META, 'next_at', score(args.next_at))
-- If the time ran out while this catch-up was under way, as when the machine slept, it proves nothing.
if not is_past(meta[4]) then call('HSET', K.META, 'sure_until', score(now + args.sure_for)) end
call('HSET', K.META, 'gaps_closed', math.max(args.gaps_at_start, closed))
call('HDEL', K.META, 'failure', 'failures')
-- A gap since it began may have asked for more of either.
if gaps == args.gaps_at_start then call('HDEL', K.META, 'replay', 'reread_since') end
return gaps > closed and 1 or 0
