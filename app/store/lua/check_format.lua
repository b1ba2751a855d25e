-- Comes before every script that knows how things are stored, so that a process never works on another format.
local format, migrating = unpack(call('HMGET', K.META, 'format', 'migrating'))
if tonumber(format or FORMAT) > FORMAT then
  return redis.error_reply('FORMAT A newer Steersman has migrated the store. Upgrade this one')
elseif migrating or tonumber(format or FORMAT) < FORMAT then
  return redis.error_reply('FORMAT The store has yet to be migrated. Start the server, which does that')
end
