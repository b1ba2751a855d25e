local offer = call('GETDEL', K.LINK_CODE .. args.code_hash)
if not offer then return 0 end
local login, id = string.match(offer, '(%S+) (%d+)')
call('HSET', K.CHATS, login, id .. ' ' .. args.chat)
return 1
