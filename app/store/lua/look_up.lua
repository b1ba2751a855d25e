local found = {}
for place, arrival in ipairs(args.arrivals) do
  local issue, wanted = destination(arrival)
  found[place] = false
  if wanted and not call('ZSCORE', K.SEEN .. issue, arrival.identity) then
    local since = call('ZSCORE', K.UNFINISHED, issue)
    found[place] = {issue, since and score(since + (meta_field('clock_offset') or 0)), call('HGET', K.ISSUE .. issue, 'moved_at') or '0'}
  end
end
return found
