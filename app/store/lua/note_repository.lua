local repository, present = args.repository, args.present
local key = K.REPOSITORY .. repository.id
local known = call('HMGET', key, 'installation', 'removed')
if present == 'unknown' and known[1] then return end

if args.former_name ~= '' then note_repository(repository, args.former_name, false) end
note_repository(repository, repository.name, true)
if present ~= 'yes' then return call('HSETNX', key, 'removed', NOW) end

call('HDEL', key, 'removed')
if args.added_at and not known[1] then
  call('HSET', key, 'added_at', score(args.added_at + (meta_field('clock_offset') or 0)))
end
-- GitHub sent nothing while the App was away.
if known[2] or (known[1] and known[1] ~= repository.installation) then open_repository_gap(repository.id) end
if not known[1] then call('HSET', key, 'located_gap', gap_of(repository.id), 'located_at', NOW) end
