owe_read(args.issue, args.since)
if args.holds_repository then call('SADD', K.UNREAD_PAUSES .. repository_of(args.issue), args.issue) end
