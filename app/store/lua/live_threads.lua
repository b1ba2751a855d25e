-- Issues that are unfinished or have unread inputs, and linked pull requests. False if they are too many to list.
if call('ZCARD', K.UNFINISHED) + call('ZCARD', K.BACKLOG) + call('HLEN', K.LINKS) > args.most then return false end
return table.concat(call('ZUNION', 2, K.UNFINISHED, K.BACKLOG), ' ') .. ' ' .. table.concat(call('HKEYS', K.LINKS), ' ')
