if not args.issue then
  -- Each waiting issue's place in the queue is a time in the past.
  call('ZUNIONSTORE', K.NOTICES_DUE, 2, K.NOTICES_DUE, K.QUEUE, 'WEIGHTS', 0, 1, 'AGGREGATE', 'MAX')
else
  call('ZADD', K.NOTICES_DUE, 'LT', NOW, args.issue)
end
wake('notices')
