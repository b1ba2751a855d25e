-- Issues that are unfinished, have unread inputs or wait for people, and linked pull requests. False if they are too
-- many to list. One that waits need have no run: it may only show its repository's pause.
if call('ZCARD', K.UNFINISHED) + call('ZCARD', K.BACKLOG) + call('HLEN', K.LINKS) > args.most then return false end
if call('ZCARD', K.QUEUE) > args.most then return false end
return table.concat(call('ZUNION', 3, K.UNFINISHED, K.BACKLOG, K.QUEUE), ' ') .. ' ' .. table.concat(call('HKEYS', K.LINKS), ' ')
