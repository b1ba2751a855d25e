-- A commit since the claim has replaced the lease with its own time, which stands.
for _, due in ipairs(args.settled) do
  local issue, lease, rest = due.issue, due.lease, due.rest
  if tonumber(call('ZSCORE', K.NOTICES_DUE, issue)) == tonumber(lease) then
    if not rest then call('ZREM', K.NOTICES_DUE, issue) else call('ZADD', K.NOTICES_DUE, score(now + rest), issue) end
  end
end
