-- The lease only saves work: should two workers take one issue, the commit lets one of them through.
local most_inputs, leased_until, claimed = args.most_inputs, score(now + args.lease), {}
for _, issue in ipairs(call('ZRANGE', K.DUE, '-inf', NOW, 'BYSCORE', 'LIMIT', 0, args.most_issues)) do
  if most_inputs <= 0 then break end
  gather('ZADD', K.DUE, leased_until, issue)
  local entries = call('LRANGE', K.INTAKE .. issue, 0, most_inputs - 1)
  most_inputs = most_inputs - #entries
  claimed[#claimed + 1] = {snapshot(issue), entries}
end
flush()
local next_due = call('ZRANGE', K.DUE, 0, 0, 'WITHSCORES')[2]
if next_due and tonumber(next_due) <= now then wake('inbox') end
return {server(), claimed, next_due and score(next_due - now) or false}
