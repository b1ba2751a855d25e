local installation, standing = args.installation, args.standing
local suspended_since = call('HGET', K.SUSPENDED, installation)
if standing == 'suspended' then
  call('HSETNX', K.SUSPENDED, installation, last_checked())
  return
end

call('HDEL', K.SUSPENDED, installation)
if standing == 'removed' then
  call('HSETNX', K.UNINSTALLED, installation, suspended_since or last_checked())
elseif suspended_since then
  ask_for_reread(suspended_since)
  call('DEL', K.LANE .. installation .. ':blocked')
  call('ZADD', K.LANES, 'LT', NOW, installation)
  wake('outbox')
end
