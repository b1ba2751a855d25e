-- Renews the leases of the reads under way, and leases those that are due.
local leased_until = score(now + args.lease)
for _, subject in ipairs(args.under_way) do gather('ZADD XX', K.READS, leased_until, subject) end
flush()
local due = call('ZRANGE', K.READS, '-inf', NOW, 'BYSCORE', 'LIMIT', 0, args.room)
for _, subject in ipairs(due) do gather('ZADD', K.READS, leased_until, subject) end
flush()
local next_at = call('ZRANGE', K.READS, 0, 0, 'WITHSCORES')[2]
return {due, next_at and score(next_at - now) or false}
