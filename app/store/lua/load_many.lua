local found = {}
for _, issue in ipairs(args.issues) do
  if repository(issue) then found[#found + 1] = snapshot(issue) end
end
return {server(), found}
