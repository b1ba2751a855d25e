-- Notes that a worker is running. Only the first to notice a jump of the clock acts on it.
if (call('HGET', K.META, 'ticked_at') or '') ~= args.last then return end
-- A restart of the store is a gap anyway. After one, the last tick on disk only measures how far the clock went
-- back, for the timers. So while none is near, a tick a minute is written there.
local function has_timer_soon(key) return call('ZCOUNT', key, '-inf', score(now + 120)) > 0 end
local is_same_minute = not args.is_a_gap and math.floor(now / 60) == math.floor((tonumber(args.last) or 0) / 60)
if is_same_minute and not (has_timer_soon(K.DUE) or has_timer_soon(K.LANES) or has_timer_soon(K.NOTICES_DUE)) then
  redis.set_repl(redis.REPL_NONE)
end
call('HSET', K.META, 'ticked_at', NOW)
if not args.is_a_gap then return end
open_gap()

local step = tonumber(args.last) - now
if step <= 0 then return end
-- The clock went back, so whatever was due in a moment would now wait for as long as it went.
local function bring_forward(key)
  if call('TYPE', key).ok == 'zset' then
    local later = call('ZRANGE', key, NOW, '+inf', 'BYSCORE', 'WITHSCORES')
    for i = 1, #later, 2 do call('ZADD', key, score(later[i + 1] - step), later[i]) end
  elseif call('PTTL', key) > 0 then
    call('PEXPIRE', key, math.max(1, math.floor(call('PTTL', key) - step * 1000)))
  end
end

flush()
for _, key in ipairs({K.DUE, K.NOTICES_DUE, K.LANES, K.READS, K.WORKERS}) do bring_forward(key) end
for _, prefix in ipairs({K.LANE, K.LOCK}) do
  for _, key in ipairs(call('KEYS', prefix .. '*')) do bring_forward(key) end
end
