-- Runs each key's commands, unless another process has rewritten that key, or has finished.
if call('HGET', K.META, 'migrating') ~= args.began then return end
for key, commands in pairs(args.commands) do
  if call('SADD', K.MIGRATED, key) == 1 then
    for _, command in ipairs(commands) do call(unpack(command)) end
  end
end
if args.is_last then
  call('HDEL', K.META, 'migrating')
  call('UNLINK', K.MIGRATED)
  call('PUBLISH', K.CHANGES, '*')
end
