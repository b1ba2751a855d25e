-- Stores deliveries' inputs, each once. Returns 1 for each that is new.
local most_seen = tonumber(take())
local fresh = {}
local last_sighting = {}

while more() do
  local issue, identity, entry, follows_links, needs_state = take(), take(), take(), take(), take()
  local login, user_id, minute = take(), take(), take()
  local name, installation, private = take(), take(), take()
  local repository_id = string.match(issue, '^%d+')

  issue = follow_transfers(follows_links == '1' and in_use(K.LINKS) and call('HGET', K.LINKS, issue) or issue)
  local wanted = needs_state == '0' or call('EXISTS', K.ISSUE .. issue, K.INTAKE .. issue) > 0
  local is_new = wanted and call('ZADD', K.SEEN .. issue, 'NX', NOW, identity) == 1
  if is_new then
    call('ZREMRANGEBYRANK', K.SEEN .. issue, 0, -most_seen - 1)
    local sighting = table.concat({name, installation, private}, ' ')
    if last_sighting[repository_id] ~= sighting then
      last_sighting[repository_id] = sighting
      note_repository(repository_id, name, installation, private, false)
    end
    local known_id, count = 0, 0
    if login ~= '' then known_id, count = vouch(login, user_id, minute) end
    push_input(issue, known_id .. ' ' .. count .. ' ' .. entry)
  end
  fresh[#fresh + 1] = is_new and 1 or 0
end
return fresh
