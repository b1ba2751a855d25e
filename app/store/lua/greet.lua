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
  if meta[3] == '1' then call('HSET', K.META, 'hold', 'forgetful', 'replay', 1) end
  missed_something = true
end

-- A newer process may have greeted the empty store first. Only the first to notice holds it, so a release stays.
if born_as_known and born_as_known ~= meta[1] and call('HSETNX', K.META, 'predecessor', born_as_known) == 1 then
  call('HSETNX', K.META, 'hold', 'emptied')
end

if is_past(call('HGET', K.META, 'sure_until')) then
  call('HDEL', K.META, 'sure_until')
  missed_something = true
end

if missed_something then
  call('HINCRBY', K.META, 'gaps', 1)
  call('HDEL', K.META, 'failures')
  wake('catch-up')
end
return meta[1]
