-- Runs each key's commands, unless another process has rewritten that key, or has finished.
if call('HGET', K.META, 'migrating') ~= args.began then return end
for key, commands in pairs(args.commands) do
  if call('SADD', K.MIGRATED, key) == 1 then
    for _, command in ipairs(commands) do call(unpack(command)) end
  end
end
if args.is_last then
  -- Format 1 read threads only where the App had been away, and noted since when.
  for _, issue in ipairs(call('ZRANGE', K.UNFINISHED, 0, -1)) do
    local id = string.match(issue, '^%d+')
    if call('HINCRBY', K.WATCHED, id, 1) == 1 then
      local installation, removed = unpack(call('HMGET', K.REPOSITORY .. id, 'installation', 'removed'))
      local since = math.min(
        last_checked(),
        call('HGET', K.META, 'reread_since') or math.huge,
        removed or math.huge,
        call('HGET', K.SUSPENDED, installation or '') or math.huge,
        call('HGET', K.UNINSTALLED, installation or '') or math.huge
      )
      call('HSET', K.REPOSITORY .. id, 'read_at', score(since), 'read_until', score(since))
      call('ZADD', K.READS, 0, id)
    end
  end
  -- Format 1 had no timer for a run that waits for a worker. A worker's look sets it.
  for _, issue in ipairs(call('ZRANGE', K.FEED, 0, -1)) do call('ZADD', K.DUE, 'LT', 0, issue) end
  call('HDEL', K.META, 'reread_since', 'sure_until', 'next_at')
  open_gap()
  call('HDEL', K.META, 'migrating')
  call('UNLINK', K.MIGRATED)
  call('PUBLISH', K.CHANGES, '*')
end
