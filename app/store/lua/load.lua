local issue = args.issue
if args.repository then
  local id = call('HGET', K.NAMES, args.repository)
  issue = id and id .. ':' .. args.number
elseif args.question then
  issue = call('HGET', K.QUESTIONS, args.question)
end
if not issue then return false end
return {server(), snapshot(follow_transfers(issue), args.outline_only)}
