local lease = score(now + args.lease)
local issues = call('ZRANGE', K.NOTICES_DUE, '-inf', NOW, 'BYSCORE', 'LIMIT', 0, args.most)
for _, issue in ipairs(issues) do call('ZADD', K.NOTICES_DUE, lease, issue) end
local next_due = call('ZRANGE', K.NOTICES_DUE, 0, 0, 'WITHSCORES')[2]
return {lease, issues, next_due and score(next_due - now) or false}
