-- Renews the leases of the reads under way, and leases those that are due.
local leased_until, claimed = score(now + args.lease), {}

local function lease(subject, command)
  gather(command, K.READS, leased_until, subject)
  gather('ZADD', K.READ_LEASES, leased_until, subject)
end

call('ZREMRANGEBYSCORE', K.READ_LEASES, '-inf', NOW)
for _, subject in ipairs(args.under_way) do lease(subject, 'ZADD XX') end
flush()
for _, subject in ipairs(call('ZRANGE', K.READS, '-inf', NOW, 'BYSCORE', 'LIMIT', 0, args.room)) do
  -- A gap makes even a read that is under way due. Whoever has it starts the next when it ends.
  local taken_until = call('ZSCORE', K.READ_LEASES, subject)
  if taken_until then
    gather('ZADD', K.READS, taken_until, subject)
  else
    lease(subject, 'ZADD')
    claimed[#claimed + 1] = subject
  end
end
flush()
local next_at = call('ZRANGE', K.READS, 0, 0, 'WITHSCORES')[2]
return {claimed, next_at and score(next_at - now) or false}
