-- Records how sends ended, and renews the leases of those still flying.
local lease, lanes = tonumber(take()), {}
local latencies, total = cjson.decode(take()), take()
for bucket, count in pairs(latencies) do call('HINCRBY', K.LATENCY, bucket, count) end
if next(latencies) then call('HINCRBYFLOAT', K.LATENCY, 'sum', total) end

local function settle(id, prefix, ending, seconds)
  local waiting = prefix .. string.sub(id, 1, 1)
  call('ZREM', prefix .. 'flying', id)
  if ending == 'throttled' then
    call('ZADD', waiting, 0, id)
  elseif ending == 'retry' or in_use(K.REPLACED) and call('SREM', K.REPLACED, id) == 1 then
    call('ZADD', waiting, score(now + seconds), id)
  elseif not call('ZSCORE', waiting, id) then
    call('HDEL', K.OUTBOX, id)
    call('HDEL', K.TRIES, id)
    if in_use(K.ORPHANED) then call('SREM', K.ORPHANED, id) end
  end
end

while more() do
  local id, lane, tries, slot, ending, seconds, wrote = take(), take(), take(), take(), take(), tonumber(take()), take()
  local prefix = K.LANE .. lane .. ':'
  -- If our lease lapsed and another sender took the effect, it may have a newer one, and has the last word.
  local still_ours = call('HGET', K.TRIES, id) == tries
  if ending == 'flying' then
    if still_ours then call('ZADD', prefix .. 'flying', 'XX', score(now + lease), id) end
  else
    lanes[lane] = true
    if slot ~= '-' and wrote == '0' then call('ZREM', prefix .. 'writes', slot) end
    -- GitHub counted the write at some moment before now, so now is the safe time to count it from.
    if slot ~= '-' then call('ZADD', prefix .. 'writes', 'XX', NOW, slot) end
    if ending == 'throttled' and call('PTTL', prefix .. 'blocked') < seconds * 1000 then
      call('SET', prefix .. 'blocked', 1, 'PX', math.ceil(seconds * 1000) + 1)
    end
    if still_ours then settle(id, prefix, ending, seconds) end
  end
end
for lane in pairs(lanes) do
  call('ZADD', K.LANES, 'LT', NOW, lane)
  wake('outbox')
end
