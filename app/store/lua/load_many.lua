local found = {}
while more() do
  local issue = take()
  if repository(issue) then found[#found + 1] = snapshot(issue) end
end
return {server(), found}
