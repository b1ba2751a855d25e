-- Stores deliveries' inputs, each once. Returns 1 for each that is new.
local fresh, last_sighting = {}, {}

for place, arrival in ipairs(args.arrivals) do
  local repository, person = args.sightings[arrival.sighting], arrival.person
  local issue, wanted, linked = destination(arrival)
  local is_new = wanted and call('ZADD', K.SEEN .. issue, 'NX', NOW, arrival.identity) == 1
  if is_new and linked then
    -- Or it would be taken again from the thread, once the pull request steers another run or none.
    call('ZADD', K.SEEN .. arrival.issue, NOW, arrival.identity)
    if call('EXISTS', K.ISSUE .. arrival.issue) == 0 then call('EXPIRE', K.SEEN .. arrival.issue, 30 * 86400) end
  end
  if is_new then
    call('ZREMRANGEBYRANK', K.SEEN .. issue, 0, -args.most_seen - 1)
    if last_sighting[repository.id] ~= repository then
      last_sighting[repository.id] = repository
      note_repository(repository, repository.name, false)
    end
    if arrival.holds_repository then call('SADD', K.UNREAD_PAUSES .. repository_of(issue), issue) end
    -- The 1 is the author's rate, until a worker has read the comment and counted it.
    push_input(issue, (person and first_id(unpack(person)) or 0) .. ' 1 ' .. arrival.entry)
  end
  fresh[place] = is_new and 1 or 0
end
return fresh
