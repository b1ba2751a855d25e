-- Runs first on every connection, so that nobody can read a restarted or emptied store as up to date.
local born_as_known, missed_something = args.born_as_known, args.missed_something
local run_id = string.match(call('INFO', 'server'), 'run_id:(%w+)') or ''
local meta = call('HMGET', K.META, 'born', 'run_id', 'forgetful')

if not meta[1] then
  meta[1] = NOW
  call('HSET', K.META, 'born', meta[1], 'run_id', run_id, 'replay', 1)
  call('HSETNX', K.META, 'format', args.format)
  call('HSETNX', K.META, 'signing_key', args.signing_key)
  missed_something = true
elseif meta[2] ~= run_id then
  call('HSET', K.META, 'run_id', run_id)
  if meta[3] == '1' then call('HSET', K.META, 'hold', 'forgetful') end
  -- It may have come back from a snapshot, without what it acknowledged since.
  call('HSETNX', K.META, 'replay', call('HGET', K.META, 'checked_until') or 1)
  missed_something = true
end

-- A newer process may have greeted the empty store first. Only the first to notice holds it, so a release stays.
if born_as_known and born_as_known ~= meta[1] and call('HSETNX', K.META, 'predecessor', born_as_known) == 1 then
  call('HSETNX', K.META, 'hold', 'emptied')
end

if missed_something then open_gap() end
return meta[1]
