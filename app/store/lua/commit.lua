-- Applies each issue's operations if nobody has changed the issue since it was loaded. Returns 1 for each applied.
local most_events = tonumber(take())
local topics, results, enqueued = {}, {}, 0
local op = {}

local function announce(topic) topics[#topics + 1] = topic end

function op.state(issue, state) call('HSET', K.ISSUE .. issue, 'state', state) end
function op.announce(issue) announce(issue) end
function op.question(issue, id) call('HSET', K.QUESTIONS, id, issue) end
function op.forget_question(_, id) call('HDEL', K.QUESTIONS, id) end
function op.link(issue, pull_request) call('HSET', K.LINKS, pull_request, issue) end
function op.touch(issue) call('ZADD', K.RUNS, NOW, issue) end

function op.notify(issue)
  call('ZADD', K.NOTICES_DUE, 'LT', NOW, issue)
  wake('notices')
end

function op.unlink(issue, pull_request)
  if call('HGET', K.LINKS, pull_request) == issue then call('HDEL', K.LINKS, pull_request) end
end

function op.event(issue, event)
  if call('RPUSH', K.EVENTS .. issue, event) > most_events then call('LPOP', K.EVENTS .. issue) end
end

-- After a transfer, two audit trails that each began at 1 have become one.
function op.renumber_events(issue, last)
  local events = call('LRANGE', K.EVENTS .. issue, 0, -1)
  call('DEL', K.EVENTS .. issue)
  for index, event in ipairs(events) do
    call('RPUSH', K.EVENTS .. issue, (string.gsub(event, '^{"seq":%d+', '{"seq":' .. (last - #events + index))))
  end
end

function op.consume(issue, count)
  call('LTRIM', K.INTAKE .. issue, count, -1)
  if call('LLEN', K.INTAKE .. issue) == 0 then call('ZREM', K.BACKLOG, issue) end
end

function op.set_aside(issue, entry)
  call('RPUSH', K.SET_ASIDE .. issue, entry)
  call('SADD', K.TROUBLED, issue)
end

function op.effect(_, id, lane, delay, effect)
  call('HSET', K.OUTBOX, id, effect)
  if call('ZSCORE', K.LANE .. lane .. ':flying', id) then
    call('SADD', K.REPLACED, id)
  else
    -- A microsecond apart, so that effects leave in the order in which they were made.
    enqueued = enqueued + 1
    local due = score(now + delay + (enqueued - 1000) / 1e6)
    call('ZADD', K.LANE .. lane .. ':' .. string.sub(id, 1, 1), 'NX', due, id)
    call('ZADD', K.LANES, 'LT', due, lane)
  end
end

function op.schedule(issue, delay)
  if call('LLEN', K.INTAKE .. issue) > 0 then
    make_due(issue)
  elseif delay == '' then
    call('ZREM', K.DUE, issue)
  else
    call('ZADD', K.DUE, score(now + delay), issue)
  end
end

function op.index(issue, in_queue, unfinished, feed)
  for index, member in pairs({[K.QUEUE] = in_queue, [K.UNFINISHED] = unfinished}) do
    if member == '1' then call('ZADD', index, 'NX', NOW, issue) else call('ZREM', index, issue) end
  end
  if feed == 'out' then
    call('ZREM', K.FEED, issue)
  elseif feed == 'again' or not call('ZSCORE', K.FEED, issue) then
    -- Seeded from the clock, so that a consumer's cursor stays good across a restore.
    local place = math.max(tonumber(call('HGET', K.META, 'feed_place') or 0) + 1, math.floor(now * 1000))
    call('HSET', K.META, 'feed_place', string.format('%d', place))
    call('ZADD', K.FEED, string.format('%d', place), issue)
    announce('feed')
  end
end

local function remove(issue)
  call('DEL', K.ISSUE .. issue, K.EVENTS .. issue, K.SEEN .. issue, K.NOTICED .. issue)
  for _, index in ipairs({K.DUE, K.BACKLOG, K.QUEUE, K.FEED, K.UNFINISHED, K.RUNS}) do call('ZREM', index, issue) end
end

function op.expire(issue, steps)
  if call('LLEN', K.INTAKE .. issue) > 0 then return end
  remove(issue)
  if steps ~= step_floor() then call('HSET', K.LAST_STEPS, issue, steps) end
end

function op.move(issue, to, arrival)
  call('HSET', K.MOVED, issue, to)
  call('HDEL', K.MOVED, to)
  call('ZUNIONSTORE', K.SEEN .. to, 2, K.SEEN .. to, K.SEEN .. issue, 'AGGREGATE', 'MAX')
  while call('LMOVE', K.EVENTS .. issue, K.EVENTS .. to, 'RIGHT', 'LEFT') do end
  push_input(to, arrival)
  while call('LMOVE', K.INTAKE .. issue, K.INTAKE .. to, 'LEFT', 'RIGHT') do end
  while call('LMOVE', K.SET_ASIDE .. issue, K.INTAKE .. to, 'LEFT', 'RIGHT') do end
  call('SREM', K.TROUBLED, issue)
  call('COPY', K.NOTICED .. issue, K.NOTICED .. to)
  local status = call('HGET', K.ISSUE .. issue, 'status')
  if status then call('HSET', K.ISSUE .. to, 'status', status) end
  remove(issue)
end

while more() do
  local issue, version, unread, operations = take(), take(), take(), tonumber(take())
  -- `unread` is given by callers that must not act past an input stored since they loaded.
  local current = (call('HGET', K.ISSUE .. issue, 'version') or '0') == version
    and call('HEXISTS', K.MOVED, issue) == 0
    and (unread == '' or call('LLEN', K.INTAKE .. issue) == tonumber(unread))
  if current then call('HINCRBY', K.ISSUE .. issue, 'version', 1) elseif unread == '' then make_due(issue) end
  for _ = 1, operations do
    local name, count = string.match(take(), '(%S+) (%d+)')
    if current then op[name](issue, unpack(ARGV, taken + 1, taken + count)) end
    taken = taken + count
  end
  if not current and call('HEXISTS', K.MOVED, issue) == 1 then call('ZREM', K.DUE, issue) end
  results[#results + 1] = current and 1 or 0
end

if enqueued > 0 then wake('outbox') end
if #topics > 0 then call('PUBLISH', K.CHANGES, table.concat(topics, ' ')) end
return results
