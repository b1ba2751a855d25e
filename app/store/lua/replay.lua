local count = 0
for _, issue in ipairs(call('SMEMBERS', K.TROUBLED)) do
  local entries = call('LRANGE', K.SET_ASIDE .. issue, 0, -1)
  call('DEL', K.SET_ASIDE .. issue)
  for _, entry in ipairs(args.discard and {} or entries) do push_input(issue, entry) end
  make_due(issue)
  count = count + #entries
end
call('DEL', K.TROUBLED)
return count
