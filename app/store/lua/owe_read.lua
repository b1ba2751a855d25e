owe_read(args.issue, args.since)
