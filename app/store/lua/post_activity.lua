-- Appends ARGV[2], the end of a text of `length` bytes, to a step's log. Returns how much the step has ever posted.
local issue, step = args.issue, args.step
local logs, name = K.ACTIVITY .. issue, issue .. ':' .. step
local version, latest = unpack(call('HMGET', K.ISSUE .. issue, 'version', 'activity'))
if not version then return 0 end
local cursor, last_key = string.match(call('HGET', logs, step) or '0 ', '^(%d+) (.*)')
if args.key == last_key then return tonumber(cursor) end
cursor = cursor + args.length

local former_size, key = log_size(name), K.ACTIVITY .. name
if #ARGV[2] == args.bytes_a_step then
  call('SET', key, ARGV[2])
-- With slack, so that a full log is not copied at every post.
elseif call('APPEND', key, ARGV[2]) > args.bytes_a_step * 1.25 then
  call('SET', key, call('GETRANGE', key, -args.bytes_a_step, -1))
end
call('HSET', logs, step, string.format('%d %s', cursor, args.key or ''))
call('ZADD', K.ACTIVITY_AGES, NOW, name)
call('INCRBY', K.ACTIVITY_BYTES, log_size(name) - former_size)

local steps = logged_steps(issue)
if #steps > args.steps_an_issue then drop_log(issue, steps[1]) end
while tonumber(call('GET', K.ACTIVITY_BYTES)) > args.bytes_in_all do
  local oldest = call('ZRANGE', K.ACTIVITY_AGES, 0, 0)[1]
  if not oldest then break end
  drop_log(string.match(oldest, '^(.*):(%d+)$'))
end

local last_step, last_at, tool = string.match(latest or '', '^(%d+) (%S+) (.*)')
local same_step = last_step == step
call('HSET', K.ISSUE .. issue, 'activity', table.concat({step, score(args.at), args.tool or same_step and tool or ''}, ' '))
-- A worker looks when the step would turn quiet, and at once if it was.
if same_step and args.at - last_at >= args.quiet_after then
  make_due(issue)
else
  gather('ZADD LT', K.DUE, score(now + args.quiet_after), issue)
end
call('PUBLISH', K.CHANGES, args.topic)
return cursor
