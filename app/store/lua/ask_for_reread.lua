ask_for_reread(args.since)
