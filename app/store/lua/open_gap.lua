if call('EXISTS', K.REPOSITORY .. args.id) == 1 then open_repository_gap(args.id) end
