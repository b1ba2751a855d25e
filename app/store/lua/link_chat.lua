local offer, chat = call('GETDEL', K.LINK_CODE .. take()), take()
if not offer then return 0 end
local login, id = string.match(offer, '(%S+) (%d+)')
call('HSET', K.CHATS, login, id .. ' ' .. chat)
return 1
