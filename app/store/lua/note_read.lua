-- Records facts about a repository, unless they were learnt for a store that has since been replaced.
if epoch() ~= args.epoch then return end
for field, value in pairs(args.fields) do call('HSET', K.REPOSITORY .. args.id, field, value) end
if args.opens_gap then open_repository_gap(args.id) end
