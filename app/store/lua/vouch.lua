return {vouch(args.login, args.id, args.minute)}
