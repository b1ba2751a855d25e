-- Ends the login's link and its code. Returns the link, if there was one.
call('DEL', K.NEWEST_CODE .. args.login)
local link = call('HGET', K.CHATS, args.login)
if not link then return false end
local chat = string.match(link, ' (%S+)')
call('HDEL', K.CHATS, args.login)
call('HDEL', K.CHAT_PROFILES, chat)
if args.tell then call('HSET', K.FAREWELLS, chat, 'unlinked ' .. args.login) end
return link
