-- All that is known of the reading of each repository or issue.
local found = {}
for place, subject in ipairs(args.subjects) do
  local id = string.match(subject, '^%d+')
  local is_issue = id ~= subject
  found[place] = {
    repository(subject),
    coverage(subject, is_issue and call('HGET', K.ISSUE .. subject, 'read')),
    call('HGETALL', K.REPOSITORY .. id),
    is_issue and call('HGET', K.OWED, subject),
    call('HGET', K.READ_FAILURES, subject),
  }
end
return {epoch(), NOW, call('HGET', K.META, 'clock_offset') or '0', found}
