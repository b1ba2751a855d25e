-- Ends a read. Unless it is `done`, it is only scheduled again.
local subject, id = args.subject, string.match(args.subject, '^%d+')
call('ZREM', K.READ_LEASES, subject)
if epoch() ~= args.epoch or not call('ZSCORE', K.READS, subject) then return end
local is_current = gap_of(id) == args.gap

if args.failure then
  call('HSET', K.READ_FAILURES, subject, args.failure)
elseif args.done then
  call('HDEL', K.READ_FAILURES, subject)
end

-- The feed passes over a run that is held, so it gets a new place there.
local function release(topic, issues)
  for _, issue in ipairs(issues) do
    if call('ZSCORE', K.FEED, issue) then
      place_in_feed(issue)
      topic = string.match(topic, '^%S+') .. ' feed'
    end
  end
  call('PUBLISH', K.CHANGES, topic)
end

if args.done and subject == id then
  call('HSET', K.REPOSITORY .. id, 'gap_read', args.gap, 'read_at', score(args.began))
  if args.read_until then call('HSET', K.REPOSITORY .. id, 'read_until', score(args.read_until)) end
  if args.was_held and is_current then release('*', issues_in(K.FEED, id)) end
elseif args.done and is_current and call('HGET', K.OWED, subject) == args.owed then
  call('HDEL', K.OWED, subject)
  call('ZREM', K.READS, subject)
  if call('ZSCORE', K.UNFINISHED, subject) then call('HSET', K.ISSUE .. subject, 'read', args.gap) end
  -- Only a commit can tell that the issue no longer holds its repository.
  if call('SISMEMBER', K.UNREAD_PAUSES .. id, subject) == 1 then make_due(subject) end
  return release(subject, {subject})
end

-- What has come up meanwhile is read at once.
local delay = (not is_current or (args.done and subject ~= id)) and 0 or args.delay
call('ZADD', K.READS, score(now + delay), subject)
if delay < 1 then wake('reads') end
