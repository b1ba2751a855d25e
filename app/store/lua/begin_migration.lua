-- Returns when the migration began, if one is under way.
if call('HGET', K.META, 'format') == '1' then
  -- A running process of format 1 never looks at the format again. But before it writes, it reads one of these keys,
  -- and so now fails on its type.
  local renamed = {moved = K.MOVED, due = K.DUE, lanes = K.LANES}
  for name, key in pairs(renamed) do
    if call('EXISTS', K.PREFIX .. name) == 1 then call('RENAME', K.PREFIX .. name, key) end
  end
  for _, name in ipairs({'moved', 'due', 'lanes', 'turn:catch-up', 'turn:notices'}) do
    call('SET', K.PREFIX .. name, 'closed to format 1')
  end
  call('HSET', K.META, 'format', args.format, 'migrating', NOW)
end
return call('HGET', K.META, 'migrating')
