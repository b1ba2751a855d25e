local id, name, installation, private, present = take(), take(), take(), take(), take()
local former_name = take()
local key = K.REPOSITORY .. id
local known = call('HMGET', key, 'installation', 'removed')
if present == 'unknown' and known[1] then return end

if former_name ~= '' then note_repository(id, former_name, installation, private, false) end
note_repository(id, name, installation, private, true)
if present ~= 'yes' then
  call('HSETNX', key, 'removed', last_checked())
else
  call('HDEL', key, 'removed')
  local away_since = known[2] or (known[1] and known[1] ~= installation and call('HGET', K.UNINSTALLED, known[1]))
  if away_since then ask_for_reread(away_since) end
end
