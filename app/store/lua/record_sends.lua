-- Records how sends ended, and renews the leases of those still in flight.
local lanes, blocks = {}, {throttled = true, suspended = true}
for bucket, count in pairs(args.latencies) do call('HINCRBY', K.LATENCY, bucket, count) end
if next(args.latencies) then call('HINCRBYFLOAT', K.LATENCY, 'sum', args.total_latency) end

local function settle(id, prefix, ending, seconds)
  local waiting = prefix .. string.sub(id, 1, 1)
  gather('ZREM', prefix .. 'flying', id)
  if blocks[ending] then
    call('ZADD', waiting, 0, id)
  elseif ending == 'retry' or in_use(K.REPLACED) and call('SREM', K.REPLACED, id) == 1 then
    call('ZADD', waiting, score(now + seconds), id)
    wake('outbox')
  elseif not call('ZSCORE', waiting, id) then
    gather('HDEL', K.OUTBOX, id)
    gather('HDEL', K.TRIES, id)
    if in_use(K.ORPHANED) then call('SREM', K.ORPHANED, id) end
  end
end

for _, result in ipairs(args.results) do
  local id, lane, slot, ending, seconds = result.id, result.lane, result.slot, result.ending, result.seconds
  local prefix = K.LANE .. lane .. ':'
  -- If our lease lapsed and another sender took the effect, it may have a newer one, and has the last word.
  local still_ours = tonumber(call('HGET', K.TRIES, id)) == result.tries
  if ending == 'in_flight' then
    if still_ours then call('ZADD', prefix .. 'flying', 'XX', score(now + args.lease), id) end
  else
    lanes[lane] = true
    if slot ~= '-' and not result.wrote then call('ZREM', prefix .. 'writes', slot) end
    -- GitHub counted the write at some moment before now, so now is the safe time to count it from.
    if slot ~= '-' then call('ZADD', prefix .. 'writes', 'XX', NOW, slot) end
    if blocks[ending] and call('PTTL', prefix .. 'blocked') < seconds * 1000 then
      call('SET', prefix .. 'blocked', 1, 'PX', math.ceil(seconds * 1000) + 1)
      if ending == 'throttled' then call('SET', prefix .. 'narrow', 1, 'EX', math.ceil(seconds) + args.narrow_for) end
    end
    if still_ours then settle(id, prefix, ending, seconds) end
  end
end
-- The claim that follows in the same round trip looks at these lanes.
for lane in pairs(lanes) do call('ZADD', K.LANES, 'LT', NOW, lane) end
