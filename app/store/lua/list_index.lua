-- An index's issues, newest first and without their states: "issue version place" each, in one string.
local members = call('ZRANGE', args.index, args.before, '-inf', 'BYSCORE', 'REV', 'LIMIT', 0, args.limit, 'WITHSCORES')
local words, lines = {}, {}
local marks_version = once(function(id) return call('HGET', K.REPOSITORY .. id, 'marks_version') or '0' end)
for i = 1, #members, 2 do
  local issue = members[i]
  if repository(issue) then
    local version = call('HGET', K.ISSUE .. issue, 'version') or '0'
    words[#words + 1] = issue .. ' ' .. version .. '.' .. marks_version(repository_of(issue)) .. ' ' .. members[i + 1]
  end
end
for _, line in pairs(repositories) do
  if line then lines[#lines + 1] = line end
end
return {server(), table.concat(words, ' '), lines, epoch()}
