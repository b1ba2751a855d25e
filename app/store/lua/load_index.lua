local index, low, high, direction, limit = take(), take(), take(), take(), take()
local members
if direction == 'newest' then
  members = call('ZRANGE', index, high, low, 'BYSCORE', 'REV', 'LIMIT', 0, limit, 'WITHSCORES')
else
  members = call('ZRANGE', index, low, high, 'BYSCORE', 'LIMIT', 0, limit, 'WITHSCORES')
end
local found = {}
for i = 1, #members, 2 do found[#found + 1] = {members[i + 1], snapshot(members[i])} end
return {server(), found}
