-- Leases the effects that may be sent now. Each installation is a lane with its own budget.
local room, lane_width, windows, shares = args.room, args.lane_width, args.windows, args.shares
local claimed, leased_until = {}, score(now + args.lease)

-- When a write of this priority next fits every window.
local function free_at(writes, share)
  local free = 0
  for _, window in ipairs(windows) do
    local seconds, allowed = window.seconds, math.max(1, math.floor(window.writes * share))
    local blocking = call('ZRANGE', writes, allowed - 1, allowed - 1, 'REV', 'WITHSCORES')[2]
    if blocking then free = math.max(free, blocking + seconds) end
  end
  return free
end

local function first_score(key) return tonumber(call('ZRANGE', key, 0, 0, 'WITHSCORES')[2] or math.huge) end

local function serve(lane)
  local prefix = K.LANE .. lane .. ':'
  local in_flight, writes = prefix .. 'flying', prefix .. 'writes'
  for _, id in ipairs(call('ZRANGE', in_flight, '-inf', NOW, 'BYSCORE')) do
    call('ZREM', in_flight, id)
    call('SADD', K.ORPHANED, id)
    call('ZADD', prefix .. string.sub(id, 1, 1), 0, id)
  end
  local blocked = call('PTTL', prefix .. 'blocked')
  if blocked > 0 then return now + blocked / 1000 end

  local has_orphans = call('EXISTS', K.ORPHANED) == 1
  local width, look_again = lane_width - call('ZCARD', in_flight), math.huge
  for index, share in ipairs(shares) do
    local waiting, paced = prefix .. (index - 1), share > 0 and #windows > 0
    local free = paced and free_at(writes, share) or 0
    local most = free <= now and math.min(width, room, paced and 1 or room) or 0
    local ids = most > 0 and call('ZRANGE', waiting, '-inf', NOW, 'BYSCORE', 'LIMIT', 0, most) or {}
    local effects = {}
    if #ids > 0 then
      call('ZREM', waiting, unpack(ids))
      call('SREM', K.REPLACED, unpack(ids))
      effects = call('HMGET', K.OUTBOX, unpack(ids))
    end
    for place, id in ipairs(ids) do
      local effect, issue = effects[place], follow_transfers(string.match(id, '%d+:%d+'))
      if effect then
        width, room = width - 1, room - 1
        gather('ZADD', in_flight, leased_until, id)
        local slot = paced and id .. '@' .. NOW or '-'
        if paced then
          call('ZREMRANGEBYSCORE', writes, '-inf', score(now - 3700))
          call('ZADD', writes, NOW, slot)
          call('EXPIRE', writes, 3700)
        end
        local orphaned = has_orphans and call('SREM', K.ORPHANED, id) or 0
        local facts = {id, lane, issue, slot, call('HINCRBY', K.TRIES, id, 1), orphaned}
        claimed[#claimed + 1] = {table.concat(facts, ' '), repository(issue), effect}
      end
    end
    look_again = math.min(look_again, math.max(free, first_score(waiting)))
  end
  flush()
  -- A full lane is woken when a send ends, or else when a lease runs out.
  return math.min(width > 0 and look_again or math.huge, first_score(in_flight))
end

for _, lane in ipairs(call('ZRANGE', K.LANES, '-inf', NOW, 'BYSCORE', 'LIMIT', 0, 200)) do
  if room <= 0 then break end
  local look_again = serve(lane)
  if look_again == math.huge then call('ZREM', K.LANES, lane) else call('ZADD', K.LANES, score(math.max(now, look_again)), lane) end
end
local next_due = first_score(K.LANES)
if next_due <= now then wake('outbox') end
return {claimed, next_due < math.huge and score(next_due - now) or false}
