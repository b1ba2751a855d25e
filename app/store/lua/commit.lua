-- Applies each issue's changes if nobody has changed the issue since it was loaded. Returns 1 for each applied.
local topics, results, enqueued = {}, {}, 0

local function announce(topic) topics[#topics + 1] = topic end

local function consume(issue, count, set_aside)
  if set_aside > 0 then
    call_with_all('RPUSH', K.SET_ASIDE .. issue, call('LRANGE', K.INTAKE .. issue, 0, set_aside - 1))
    call('SADD', K.TROUBLED, issue)
  end
  call('LTRIM', K.INTAKE .. issue, count, -1)
end

local function record(issue, events, renumber_to)
  local key = K.EVENTS .. issue
  if (call_with_all('RPUSH', key, events) or 0) > args.most_events then call('LTRIM', key, -args.most_events, -1) end
  if not renumber_to then return end
  -- After a transfer, two audit trails that each began at 1 have become one.
  local all = call('LRANGE', key, 0, -1)
  for index, event in ipairs(all) do
    all[index] = string.gsub(event, '^{"seq":%d+', '{"seq":' .. (renumber_to - #all + index))
  end
  call('DEL', key)
  call_with_all('RPUSH', key, all)
end

local first_due = {}
local function enqueue(effect)
  local id, prefix = effect.id, K.LANE .. effect.lane .. ':'
  gather('HSET', K.OUTBOX, id, effect.letter)
  if in_use(prefix .. 'flying') and call('ZSCORE', prefix .. 'flying', id) then return gather('SADD', K.REPLACED, id) end
  -- A microsecond apart, so that effects leave in the order in which they were made.
  enqueued = enqueued + 1
  local due = now + effect.delay + (enqueued - 1000) / 1e6
  gather('ZADD NX', prefix .. string.sub(id, 1, 1), score(due), id)
  first_due[effect.lane] = math.min(due, first_due[effect.lane] or due)
end

local function rehandle(issue, handles)
  for _, id in ipairs(handles.questions) do call('HSET', K.QUESTIONS, id, issue) end
  call_with_all('HDEL', K.QUESTIONS, handles.former_questions)
  if handles.unlink and call('HGET', K.LINKS, handles.unlink) == issue then call('HDEL', K.LINKS, handles.unlink) end
  if handles.link then call('HSET', K.LINKS, handles.link, issue) end
end

local function list(index, issue, member)
  if member then gather('ZADD NX', index, NOW, issue) else gather('ZREM', index, issue) end
end

-- A repository's comments are read for as long as it has an unfinished run.
local function follow(issue, unfinished)
  local id = string.match(issue, '^%d+')
  local key = K.REPOSITORY .. id
  if unfinished then
    if call('ZADD', K.UNFINISHED, 'NX', NOW, issue) == 0 or call('HINCRBY', K.WATCHED, id, 1) > 1 then return end
    -- What was said before now is for the run's own first read.
    call('HSET', key, 'gap_read', gap_of(id), 'read_at', NOW, 'read_until', last_checked())
    call('HDEL', key, 'looked_back')
    call('ZADD', K.READS, NOW, id)
  elseif call('ZREM', K.UNFINISHED, issue) == 1 then
    call('HDEL', K.ISSUE .. issue, 'read')
    if call('HINCRBY', K.WATCHED, id, -1) > 0 then return end
    local looked_back, read_until = unpack(call('HMGET', key, 'looked_back', 'read_until'))
    if looked_back and read_until then call('HSET', key, 'idle_since', read_until) end
    call('HDEL', key, 'gap_read', 'read_at', 'read_until', 'place:comment', 'place:diff_comment')
    call('HDEL', K.WATCHED, id)
    call('HDEL', K.READ_FAILURES, id)
    call('ZREM', K.READS, id)
  end
end

local function offer(issue, feed)
  if feed == 'out' then
    gather('ZREM', K.FEED, issue)
  elseif feed == 'again' or not call('ZSCORE', K.FEED, issue) then
    place_in_feed(issue)
    announce('feed')
  end
end

local function schedule(issue, delay)
  if call('LLEN', K.INTAKE .. issue) > 0 then return make_due(issue) end
  gather('ZREM', K.BACKLOG, issue)
  if delay then gather('ZADD', K.DUE, score(now + delay), issue) else gather('ZREM', K.DUE, issue) end
end

local function remove(issue)
  flush()
  call('DEL', K.ISSUE .. issue, K.EVENTS .. issue, K.SEEN .. issue, K.NOTICED .. issue)
  for _, step in ipairs(logged_steps(issue)) do drop_log(issue, step) end
  for _, index in ipairs({K.DUE, K.BACKLOG, K.QUEUE, K.FEED, K.RUNS}) do call('ZREM', index, issue) end
  follow(issue, false)
end

local function expire(issue, steps)
  remove(issue)
  if steps ~= step_floor() then call('HSET', K.LAST_STEPS, issue, steps) end
end

-- Step numbers go along with the run, so its logs keep theirs.
local function move_logs(issue, to)
  for _, step in ipairs(logged_steps(issue)) do
    local old, new = issue .. ':' .. step, to .. ':' .. step
    drop_log(to, step)
    call('COPY', K.ACTIVITY .. old, K.ACTIVITY .. new)
    call('HSET', K.ACTIVITY .. to, step, call('HGET', K.ACTIVITY .. issue, step))
    call('ZADD', K.ACTIVITY_AGES, call('ZSCORE', K.ACTIVITY_AGES, old) or NOW, new)
    call('INCRBY', K.ACTIVITY_BYTES, log_size(new))
  end
end

local function move(issue, to, arrival)
  flush()
  call('HSET', K.MOVED, issue, to)
  call('HDEL', K.MOVED, to)
  call('HSET', K.ISSUE .. to, 'moved_at', score(now + (meta_field('clock_offset') or 0)))
  call('ZUNIONSTORE', K.SEEN .. to, 2, K.SEEN .. to, K.SEEN .. issue, 'AGGREGATE', 'MAX')
  while call('LMOVE', K.EVENTS .. issue, K.EVENTS .. to, 'RIGHT', 'LEFT') do end
  push_input(to, arrival)
  while call('LMOVE', K.INTAKE .. issue, K.INTAKE .. to, 'LEFT', 'RIGHT') do end
  while call('LMOVE', K.SET_ASIDE .. issue, K.INTAKE .. to, 'LEFT', 'RIGHT') do end
  call('SREM', K.TROUBLED, issue)
  call('COPY', K.NOTICED .. issue, K.NOTICED .. to)
  for _, field in ipairs({'status', 'activity'}) do
    local value = call('HGET', K.ISSUE .. issue, field)
    if value then call('HSET', K.ISSUE .. to, field, value) end
  end
  move_logs(issue, to)
  remove(issue)
end

-- What the commits so far have made of each repository's `/pause all`.
local pauses = {}
local function pause_of(issue)
  local id = repository_of(issue)
  pauses[id] = pauses[id] or {
    id = id,
    version = call('HGET', K.REPOSITORY .. id, 'marks_version') or '0',
    unread = call('EXISTS', K.UNREAD_PAUSES .. id) == 1,
  }
  return pauses[id]
end

local function set_marks(issue, marks)
  local pause = pause_of(issue)
  call('HSET', K.REPOSITORY .. pause.id, 'marks', marks.stored)
  pause.version = tostring(call('HINCRBY', K.REPOSITORY .. pause.id, 'marks_version', 1))
  pause.changed = pause.changed or marks.concern_others
  pause.former_listing = pause.former_listing or marks.former_listing
end

local function may_hold_repository(issue)
  for _, key in ipairs({K.INTAKE .. issue, K.SET_ASIDE .. issue}) do
    for _, entry in ipairs(call('LRANGE', key, 0, -1)) do
      if string.find(entry, '"holds_repository":true', 1, true) then return true end
    end
  end
  return call('HEXISTS', K.OWED, issue) == 1
end

local function release_repository(issue, is_gone)
  local pause = pause_of(issue)
  local key = K.UNREAD_PAUSES .. pause.id
  if pause.unread and call('SISMEMBER', key, issue) == 1 and (is_gone or not may_hold_repository(issue)) then
    call('SREM', key, issue)
    pause.unread = call('EXISTS', key) == 1
    pause.released = not pause.unread
  end
end

-- Calls read the marks for themselves. A worker brings each run's place in the feed, trail and status in line.
local function tell_runs(pause)
  flush()
  local runs, offered = issues_in(K.UNFINISHED, pause.id), issues_in(K.FEED, pause.id)
  for _, issue in ipairs(runs) do announce(issue) end
  if pause.released and #offered > 0 then
    -- The feed has passed over them meanwhile.
    for _, issue in ipairs(offered) do place_in_feed(issue) end
    announce('feed')
  end
  if not pause.changed then return end
  for _, issues in ipairs({runs, offered, {pause.former_listing}}) do
    for _, issue in ipairs(issues) do make_due(issue) end
  end
end

local function apply(issue, outcome)
  if outcome.marks then set_marks(issue, outcome.marks) end
  if outcome.move or not outcome.holds_repository then release_repository(issue, outcome.move) end
  if outcome.written then
    for field, value in pairs(outcome.written) do call('HSET', K.ISSUE .. issue, field, value) end
    call_with_all('HDEL', K.ISSUE .. issue, outcome.deleted)
  end
  if outcome.announce then announce(issue) end
  if outcome.touch then gather('ZADD', K.RUNS, NOW, issue) end
  if args.notices and #outcome.events > 0 then
    gather('ZADD LT', K.NOTICES_DUE, NOW, issue)
    wake('notices')
  end
  record(issue, outcome.events, outcome.renumber_to)
  for _, effect in ipairs(outcome.effects) do enqueue(effect) end
  -- An input that has come since keeps an issue from expiring.
  local reprieved = outcome.expire_at_step and call('LLEN', K.INTAKE .. issue) > 0
  if outcome.handles and not reprieved then rehandle(issue, outcome.handles) end
  list(K.QUEUE, issue, outcome.in_queue)
  follow(issue, outcome.unfinished)
  offer(issue, outcome.feed)
  schedule(issue, outcome.delay)
  if outcome.move then
    move(issue, outcome.move.to, outcome.move.arrival)
  elseif outcome.expire_at_step and not reprieved then
    expire(issue, outcome.expire_at_step)
  end
end

-- `unread` is given by callers that must not act past an input stored since they loaded.
local function is_as_loaded(loaded)
  local pause = pause_of(loaded.issue)
  return (call('HGET', K.ISSUE .. loaded.issue, 'version') or '0') == loaded.version
    and pause.version == loaded.marks_version
    and (not loaded.unread or (call('LLEN', K.INTAKE .. loaded.issue) == loaded.unread and pause.unread == loaded.unread_pause))
end

local function may_link(issue, pull_request)
  return is_as_loaded(pull_request) and (call('HGET', K.LINKS, pull_request.issue) or issue) == issue
end

for place, commit in ipairs(args.commits) do
  local issue = commit.issue
  local moved = call('HEXISTS', K.MOVED, issue) == 1
  local current = not moved and is_as_loaded(commit) and (not commit.links or may_link(issue, commit.links))
  if current then
    call('HINCRBY', K.ISSUE .. issue, 'version', 1)
    if commit.owes_read then owe_read(issue, 0) end
    if commit.consumed > 0 then consume(issue, commit.consumed, commit.set_aside) end
    if commit.outcome then apply(issue, commit.outcome) else schedule(issue, args.retry_unreadable) end
  elseif moved then
    call('ZREM', K.DUE, issue)
  elseif not commit.unread then
    make_due(issue)
  end
  results[place] = current and 1 or 0
end

for _, pause in pairs(pauses) do
  if pause.changed or pause.released then tell_runs(pause) end
end
for lane, due in pairs(first_due) do
  -- Workers wait no longer than until the first lane is due, so a later effect need not wake them.
  if call('ZADD', K.LANES, 'LT', 'CH', score(due), lane) == 1 or due <= now then wake('outbox') end
end
if #topics > 0 then call('PUBLISH', K.CHANGES, table.concat(topics, ' ')) end
return results
