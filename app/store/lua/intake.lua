-- Stores deliveries' inputs, each once. Returns 1 for each that is new.
local fresh, last_sighting = {}, {}

for place, arrival in ipairs(args.arrivals) do
  local repository, person = arrival.repository, arrival.person
  local linked = arrival.follows_links and in_use(K.LINKS) and call('HGET', K.LINKS, arrival.issue)
  local issue = follow_transfers(linked or arrival.issue)
  local wanted = not arrival.needs_state or call('EXISTS', K.ISSUE .. issue, K.INTAKE .. issue) > 0
  local is_new = wanted and call('ZADD', K.SEEN .. issue, 'NX', NOW, arrival.identity) == 1
  if is_new then
    call('ZREMRANGEBYRANK', K.SEEN .. issue, 0, -args.most_seen - 1)
    local sighting = table.concat({repository.name, repository.installation, tostring(repository.private)}, ' ')
    if last_sighting[repository.id] ~= sighting then
      last_sighting[repository.id] = sighting
      note_repository(repository, repository.name, false)
    end
    -- The 1 is the author's rate, until a worker has read the comment and counted it.
    push_input(issue, (person and first_id(person.login, person.id) or 0) .. ' 1 ' .. arrival.entry)
  end
  fresh[place] = is_new and 1 or 0
end
return fresh
