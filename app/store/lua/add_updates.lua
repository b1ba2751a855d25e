for _, update in ipairs(args.updates) do
  if call('SET', K.UPDATE_SEEN .. update.id, 1, 'NX', 'EX', args.seen_for) then gather('RPUSH', K.UPDATES, update.body) end
end
