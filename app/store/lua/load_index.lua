local index, after, limit = take(), take(), take()
local members = call('ZRANGE', index, after, '+inf', 'BYSCORE', 'LIMIT', 0, limit, 'WITHSCORES')
local found = {}
for i = 1, #members, 2 do found[#found + 1] = {members[i + 1], snapshot(members[i])} end
return {server(), found}
