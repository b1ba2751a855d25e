-- A commit since the claim has replaced the lease with its own time, which stands.
while more() do
  local issue, lease, rest = take(), take(), take()
  if tonumber(call('ZSCORE', K.NOTICES_DUE, issue)) == tonumber(lease) then
    if rest == '' then call('ZREM', K.NOTICES_DUE, issue) else call('ZADD', K.NOTICES_DUE, score(now + rest), issue) end
  end
end
