local repository, present = args.repository, args.present
local key = K.REPOSITORY .. repository.id
local known = call('HMGET', key, 'installation', 'removed')
if present == 'unknown' and known[1] then return end

if args.former_name ~= '' then note_repository(repository, args.former_name, false) end
note_repository(repository, repository.name, true)
if present ~= 'yes' then
  call('HSETNX', key, 'removed', last_checked())
else
  call('HDEL', key, 'removed')
  local away_since = known[2] or (known[1] and known[1] ~= repository.installation and call('HGET', K.UNINSTALLED, known[1]))
  if away_since then ask_for_reread(away_since) end
end
