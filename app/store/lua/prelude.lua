-- Comes before every script. Ids stay strings throughout: Lua's numbers would round them.
local args = cmsgpack.unpack(ARGV[1])
local call = redis.call
local time = call('TIME')
local now = time[1] + time[2] / 1e6

local function score(seconds) return string.format('%.6f', seconds) end
local NOW = score(now)

-- One command for many values, in pieces that Lua's stack can hold. `command` may end in an option, as in 'ZADD NX'.
local function call_with_all(command, key, values)
  local name, option, reply = string.match(command, '(%S+) ?(%S*)')
  for first = 1, #values, 2000 do
    local last = math.min(first + 1999, #values)
    if option == '' then
      reply = call(name, key, unpack(values, first, last))
    else
      reply = call(name, key, option, unpack(values, first, last))
    end
  end
  return reply
end

-- A batch's writes become one command for each key, sent when the script ends. Before a script reads such a key,
-- or writes to a member of it a second time in another way, it must `flush`.
local gathered, gathered_in_order = {}, {}
local function gather(command, key, first, second)
  local values = gathered[command .. key]
  if not values then
    values = {}
    gathered[command .. key] = values
    gathered_in_order[#gathered_in_order + 1] = {command, key, values}
  end
  values[#values + 1] = first
  values[#values + 1] = second
end

local function flush()
  for _, write in ipairs(gathered_in_order) do call_with_all(unpack(write)) end
  gathered, gathered_in_order = {}, {}
end

-- For a batch, which would otherwise repeat the same commands for each of its items.
local function once(action)
  local results = {}
  return function(key, ...)
    if results[key] == nil then results[key] = action(key, ...) or false end
    return results[key]
  end
end

local wake = once(function(job)
  if call('LLEN', K.WAKE .. job) == 0 then call('LPUSH', K.WAKE .. job, 1) end
end)

-- Remembered, so a script that creates the key must not ask this, nor call `follow_transfers` if it moves an issue.
local in_use = once(function(key) return call('EXISTS', key) == 1 end)

local function repository_of(issue) return string.match(issue, '^%d+') end

local function follow_transfers(issue)
  for _ = 1, 20 do
    local moved = in_use(K.MOVED) and call('HGET', K.MOVED, issue)
    if not moved then break end
    issue = moved
  end
  return issue
end

local function make_due(issue)
  gather('ZADD LT', K.DUE, NOW, issue)
  wake('inbox')
end

local function push_input(issue, entry)
  call('RPUSH', K.INTAKE .. issue, entry)
  gather('ZADD NX', K.BACKLOG, NOW, issue)
  make_due(issue)
end

local first_id = once(function(login, id)
  call('HSETNX', K.PEOPLE, login, id)
  return call('HGET', K.PEOPLE, login)
end)

-- The id first seen with this login, and how many directives the person has given this minute.
local function vouch(login, id, minute)
  local counter = K.RATE .. id .. ':' .. minute
  local count = call('INCR', counter)
  if count == 1 then call('EXPIRE', counter, 600) end
  return first_id(login, id), count
end

-- Deliveries come late, so only a `certain` sighting may bring back a former name or installation.
local function note_repository(repository, name, certain)
  local id, installation, private = repository.id, repository.installation, repository.private and '1' or '0'
  local key, lower = K.REPOSITORY .. id, string.lower(name)
  local known = call('HMGET', key, 'name', 'installation', 'private', 'names', 'owner')
  local names = known[4] or ' '
  local is_new = not string.find(names, ' ' .. lower .. ' ', 1, true)
  if is_new then call('HSET', key, 'names', ' ' .. lower .. names) end
  if is_new or certain then call('HSET', key, 'name', name) end
  if certain or not known[2] or tonumber(installation) > tonumber(known[2]) then
    call('HSET', key, 'installation', installation)
    known[2] = installation
  end
  if repository.owner and known[5] ~= repository.owner and known[2] == installation then
    call('HSET', key, 'owner', repository.owner)
  end
  if known[3] ~= private then call('HSET', key, 'private', private) end
  if is_new or certain then call('HSET', K.NAMES, lower, id) end
end

local meta_field = once(function(name) return call('HGET', K.META, name) end)

-- Changes whenever the store may have gone back in time.
local function epoch() return table.concat(call('HMGET', K.META, 'born', 'run_id'), ' ') end

-- By GitHub's clock, a moment that is surely past.
local function last_checked() return call('HGET', K.META, 'checked_until') or call('HGET', K.META, 'born') or NOW end

-- Until GitHub's log or an operator says otherwise, it may be an emptied one.
local function is_new_store()
  local checked, released = unpack(call('HMGET', K.META, 'checked_until', 'released'))
  return not (checked or released)
end

-- Something may have been missed. What that holds is decided in app/core/catch_up.py.
local function open_gap()
  call('HINCRBY', K.META, 'gaps', 1)
  for _, id in ipairs(call('HKEYS', K.WATCHED)) do gather('ZADD LT', K.READS, NOW, id) end
  wake('catch-up')
  wake('reads')
end

local function open_repository_gap(id)
  call('HINCRBY', K.REPOSITORY .. id, 'gaps', 1)
  call('ZADD', K.READS, 'XX', NOW, id)
  wake('reads')
end

local function gap_of(id) return (call('HGET', K.META, 'gaps') or 0) + (call('HGET', K.REPOSITORY .. id, 'gaps') or 0) end

-- The time makes each request differ from the last, so that a read that was under way does not settle it.
local function owe_read(issue, since)
  local earlier = tonumber(string.match(call('HGET', K.OWED, issue) or '0', '^%S+'))
  if earlier > 0 and (since == 0 or earlier < since) then since = earlier end
  call('HSET', K.OWED, issue, score(since) .. ' ' .. NOW)
  call('ZADD', K.READS, 'NX', NOW, issue)
  wake('reads')
end

local server_gaps = once(function(key) return call('HMGET', key, 'gaps', 'ticked_at') end)

local repository_coverage = once(function(id)
  local gaps, gap_read, read_at = unpack(call('HMGET', K.REPOSITORY .. id, 'gaps', 'gap_read', 'read_at'))
  local shared, ticked_at = unpack(server_gaps(K.META))
  local gap, age = (shared or 0) + (gaps or 0), read_at and score(now - read_at) or '-'
  return table.concat({gap, gap_read or '-', age, score(now - (ticked_at or now))}, ' ')
end)

local function coverage(issue, thread_read)
  local owed = in_use(K.OWED) and call('HEXISTS', K.OWED, issue) or 0
  return table.concat({repository_coverage(string.match(issue, '^%d+')), thread_read or '-', owed}, ' ')
end

local function place_in_feed(issue)
  -- Seeded from the clock, so that a consumer's cursor stays good across a restore.
  local place = math.max(tonumber(call('HGET', K.META, 'feed_place') or 0) + 1, math.floor(now * 1000))
  call('HSET', K.META, 'feed_place', string.format('%d', place))
  gather('ZADD', K.FEED, string.format('%d', place), issue)
end

-- A repository's issues in an index, in its order.
local function issues_in(index, id)
  local issues, cursor = {}, '0'
  repeat
    local page = call('ZSCAN', index, cursor, 'MATCH', id .. ':*', 'COUNT', 10000)
    for i = 1, #page[2], 2 do issues[#issues + 1] = {page[2][i], tonumber(page[2][i + 1])} end
    cursor = page[1]
  until cursor == '0'
  table.sort(issues, function(a, b) return a[2] < b[2] end)
  for i, issue in ipairs(issues) do issues[i] = issue[1] end
  return issues
end

-- The issue that an arrival is for, whether it is wanted there, and whether it came by a link.
local function destination(arrival)
  local linked = arrival.follows_links and in_use(K.LINKS) and call('HGET', K.LINKS, arrival.issue)
  local issue = follow_transfers(linked or arrival.issue)
  local wanted = not arrival.needs_state or call('EXISTS', K.ISSUE .. issue, K.INTAKE .. issue) > 0
  return issue, wanted and not (linked and call('ZSCORE', K.SEEN .. arrival.issue, arrival.identity)), linked
end

-- One line, because many small replies cost the client more than one string.
-- Remembered, so a script must not ask for a repository and then change it.
local repositories = {}
local function repository(issue)
  local id = string.match(issue, '^%d+')
  if repositories[id] == nil then
    local r = call('HMGET', K.REPOSITORY .. id, 'name', 'installation', 'private', 'removed', 'names', 'owner')
    repositories[id] = r[1] and table.concat({
      id, r[1], r[2], r[3], r[4] and 1 or call('HEXISTS', K.UNINSTALLED, r[2]), call('HEXISTS', K.SUSPENDED, r[2]),
      r[6] or 0, r[5]
    }, ' ')
  end
  return repositories[id]
end

local function is_past(moment) return moment and now > tonumber(moment) end

-- Whether a web process has ever said that it answers, and since when one does without a break.
local function answering()
  local since, trusted_until = unpack(call('HMGET', K.META, 'answering_since', 'answering_until'))
  return since, not is_past(trusted_until) and since
end

local function server()
  local ever, since = answering()
  local hold, offset, slug, signing_key, teams = unpack(call('HMGET', K.META, 'hold', 'clock_offset', 'slug', 'signing_key', 'teams'))
  return table.concat({is_new_store() and 1 or 0, hold or '', offset or 0, slug or '', signing_key or '', since or ever and 'down' or 0, teams or ''}, ' ')
end

-- After a restore, even an issue that the store does not know may have used step numbers.
local function step_floor() return meta_field('step_floor') or '0' end

-- Whether a `/pause all` may be unread, the marks' version, the count of unfinished runs, and the marks.
-- False for a repository that has neither.
local repository_marks = once(function(id)
  local version, marks = unpack(call('HMGET', K.REPOSITORY .. id, 'marks_version', 'marks'))
  local unread = call('EXISTS', K.UNREAD_PAUSES .. id)
  if not version and unread == 0 then return end
  return table.concat({unread, version or 0, call('HGET', K.WATCHED, id) or 0, marks or '{}'}, ' ')
end)

-- With `outline_only`, the state comes without its long texts.
local function snapshot(issue, outline_only)
  local stored = call('HMGET', K.ISSUE .. issue, 'version', 'state', 'activity', 'read')
  local steps = not stored[2] and (in_use(K.LAST_STEPS) and call('HGET', K.LAST_STEPS, issue) or step_floor()) or 0
  local set_aside = in_use(K.TROUBLED) and call('LLEN', K.SET_ASIDE .. issue) or 0
  local counts = {issue, stored[1] or 0, call('LLEN', K.INTAKE .. issue), set_aside, steps}
  local with_texts = not outline_only and stored[2] and string.find(stored[2], '\0', 1, true)
  return {table.concat(counts, ' '), repository(issue), stored[2], with_texts and call('HGETALL', K.ISSUE .. issue) or false, stored[3], coverage(issue, stored[4]), repository_marks(repository_of(issue))}
end

local function logged_steps(issue)
  local steps = call('HKEYS', K.ACTIVITY .. issue)
  table.sort(steps, function(a, b) return tonumber(a) < tonumber(b) end)
  return steps
end

-- With about what its keys cost, so that empty logs are bounded too.
local function log_size(name)
  return call('ZSCORE', K.ACTIVITY_AGES, name) and call('STRLEN', K.ACTIVITY .. name) + 300 or 0
end

local function drop_log(issue, step)
  local name = issue .. ':' .. step
  call('DECRBY', K.ACTIVITY_BYTES, log_size(name))
  call('DEL', K.ACTIVITY .. name)
  call('HDEL', K.ACTIVITY .. issue, step)
  call('ZREM', K.ACTIVITY_AGES, name)
end
