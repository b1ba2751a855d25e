local members = call('ZRANGE', args.index, args.after, '+inf', 'BYSCORE', 'LIMIT', 0, args.limit, 'WITHSCORES')
local found = {}
for i = 1, #members, 2 do found[#found + 1] = {members[i + 1], snapshot(members[i])} end
return {server(), found}
