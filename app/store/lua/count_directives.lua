-- Each comment's number among its author's directives of its minute. One that is read again keeps its number.
local counts = {}
for place, comment in ipairs(args.comments) do
  local counted = K.RATE .. comment.author .. ':' .. comment.minute .. ':comments'
  counts[place] = tonumber(call('HGET', counted, comment.id))
  if not counts[place] then
    counts[place] = select(2, vouch(comment.login, comment.author, comment.minute))
    call('HSET', counted, comment.id, counts[place])
    call('EXPIRE', counted, 600)
  end
end
return counts
