-- Leases the effects that may be sent now. Each installation is a lane with its own budget. A paced lane has two
-- tracks, so that no slow post holds up what a person is waiting for: `quick` priorities, and the rest.
local room, windows, priorities = args.room, args.windows, args.priorities
local claimed, leased_until, is_paced = {}, score(now + args.lease), #args.windows > 0

-- When a write of this priority next fits every window.
local function free_at(writes, share)
  local free = 0
  for _, window in ipairs(share > 0 and windows or {}) do
    local seconds, allowed = window.seconds, math.max(1, math.floor(window.writes * share))
    local blocking = call('ZRANGE', writes, allowed - 1, allowed - 1, 'REV', 'WITHSCORES')[2]
    if blocking then free = math.max(free, blocking + seconds) end
  end
  return free
end

local function first_score(key) return tonumber(call('ZRANGE', key, 0, 0, 'WITHSCORES')[2] or math.huge) end

-- For each priority, how many more calls its track takes. Also whether the lane is narrowed to one call.
local function tracks_of(prefix)
  local is_narrow = is_paced and call('EXISTS', prefix .. 'narrow') == 1
  local rest = {width = is_paced and 1 or args.unpaced_width}
  local quick = is_paced and not is_narrow and {width = args.quick_width} or rest
  local tracks = {}
  for index, priority in ipairs(priorities) do tracks[index] = priority.quick and quick or rest end
  if quick == rest then
    rest.width = rest.width - call('ZCARD', prefix .. 'flying')
  else
    for _, id in ipairs(call('ZRANGE', prefix .. 'flying', 0, -1)) do
      local track = tracks[string.sub(id, 1, 1) + 1]
      track.width = track.width - 1
    end
  end
  return tracks, is_narrow
end

-- What is due, in groups of one priority, in the order of their turns. What has failed twice comes last, or a few
-- calls that always hang would keep a track to themselves.
local function due_groups(prefix, tracks, is_narrow)
  local first, fresh, failing = {}, {}, {}
  for index, priority in ipairs(priorities) do
    local most = is_paced and args.looked_at or math.min(room, tracks[index].width)
    local ids = tracks[index].width > 0
      and call('ZRANGE', prefix .. (index - 1), '-inf', NOW, 'BYSCORE', 'LIMIT', 0, most) or {}
    if #ids > 0 then
      local tries, new, old = is_paced and call('HMGET', K.TRIES, unpack(ids)) or {}, {}, {}
      for place, id in ipairs(ids) do table.insert(tonumber(tries[place] or 0) < 2 and new or old, id) end
      table.insert(is_narrow and priority.quick and first or fresh, {index, new})
      table.insert(failing, {index, old})
    end
  end
  for _, group in ipairs(fresh) do table.insert(first, group) end
  for _, group in ipairs(failing) do table.insert(first, group) end
  return first
end

local function lease(lane, index, ids, track)
  local prefix, share = K.LANE .. lane .. ':', priorities[index].share
  local writes, most = prefix .. 'writes', math.min(#ids, track.width, room)
  if most <= 0 then return end
  local effects, has_orphans, taken = call('HMGET', K.OUTBOX, unpack(ids, 1, most)), call('EXISTS', K.ORPHANED) == 1, 0
  while taken < most and free_at(writes, share) <= now do
    taken = taken + 1
    local id, effect = ids[taken], effects[taken]
    if effect then
      track.width, room = track.width - 1, room - 1
      gather('ZADD', prefix .. 'flying', leased_until, id)
      local slot = is_paced and share > 0 and id .. '@' .. NOW or '-'
      if slot ~= '-' then
        call('ZREMRANGEBYSCORE', writes, '-inf', score(now - 3700))
        call('ZADD', writes, NOW, slot)
        call('EXPIRE', writes, 3700)
      end
      local issue = follow_transfers(string.match(id, '%d+:%d+'))
      local orphaned = has_orphans and call('SREM', K.ORPHANED, id) or 0
      local facts = {id, lane, issue, slot, call('HINCRBY', K.TRIES, id, 1), orphaned}
      claimed[#claimed + 1] = {table.concat(facts, ' '), repository(issue), effect}
    end
  end
  if taken == 0 then return end
  call('ZREM', prefix .. (index - 1), unpack(ids, 1, taken))
  call('SREM', K.REPLACED, unpack(ids, 1, taken))
end

local function serve(lane)
  local prefix = K.LANE .. lane .. ':'
  local in_flight = prefix .. 'flying'
  for _, id in ipairs(call('ZRANGE', in_flight, '-inf', NOW, 'BYSCORE')) do
    call('ZREM', in_flight, id)
    call('SADD', K.ORPHANED, id)
    call('ZADD', prefix .. string.sub(id, 1, 1), 0, id)
  end
  local blocked = call('PTTL', prefix .. 'blocked')
  if blocked > 0 then return now + blocked / 1000 end

  local tracks, is_narrow = tracks_of(prefix)
  for _, group in ipairs(due_groups(prefix, tracks, is_narrow)) do lease(lane, group[1], group[2], tracks[group[1]]) end
  flush()
  -- A full track is woken when a send ends, or else when a lease runs out.
  local look_again = first_score(in_flight)
  for index, priority in ipairs(priorities) do
    local due = tracks[index].width > 0 and first_score(prefix .. (index - 1)) or math.huge
    if due < look_again then
      look_again = math.min(look_again, math.max(due, free_at(prefix .. 'writes', priority.share)))
    end
  end
  return look_again
end

for _, lane in ipairs(call('ZRANGE', K.LANES, '-inf', NOW, 'BYSCORE', 'LIMIT', 0, 200)) do
  if room <= 0 then break end
  local look_again = serve(lane)
  if look_again == math.huge then call('ZREM', K.LANES, lane) else call('ZADD', K.LANES, score(math.max(now, look_again)), lane) end
end
local next_due = first_score(K.LANES)
if next_due <= now then wake('outbox') end
return {claimed, next_due < math.huge and score(next_due - now) or false}
