local installation, standing = args.installation, args.standing

-- GitHub sent nothing while the App was away, so no step starts until the threads have been read.
local function open_gaps()
  local opened = {}
  for _, id in ipairs(call('HVALS', K.NAMES)) do
    if not opened[id] and call('HGET', K.REPOSITORY .. id, 'installation') == installation then open_repository_gap(id) end
    opened[id] = true
  end
end

if standing == 'narrowed' then return open_gaps() end
if standing == 'suspended' then return call('HSETNX', K.SUSPENDED, installation, NOW) end

local was_suspended = call('HDEL', K.SUSPENDED, installation) == 1
if standing == 'removed' then
  call('HSETNX', K.UNINSTALLED, installation, NOW)
elseif was_suspended then
  open_gaps()
  call('DEL', K.LANE .. installation .. ':blocked')
  call('ZADD', K.LANES, 'LT', NOW, installation)
  wake('outbox')
end
