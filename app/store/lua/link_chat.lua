-- Uses up a code, if it is its login's newest. The chat takes the place of any other that the account had.
local login, id = string.match(call('GET', K.LINK_CODE .. args.code_hash) or '', '(%S+) (%d+)')
if not login or call('GET', K.NEWEST_CODE .. login) ~= args.code_hash then return 0 end

local links, displaced = call('HGETALL', K.CHATS), {}
for i = 1, #links, 2 do
  local its_id, chat = string.match(links[i + 1], '(%d+) (%S+)')
  local same_account = links[i] == login or its_id == id
  -- Or a stranger's code, once tapped, would make the person act as the stranger.
  if chat == args.chat and not same_account then return 0 end
  if same_account then displaced[links[i]] = chat end
end

for its_login, chat in pairs(displaced) do
  call('HDEL', K.CHATS, its_login)
  call('HDEL', K.CHAT_PROFILES, chat)
  call('HSET', K.FAREWELLS, chat, 'displaced ' .. its_login)
end
call('DEL', K.LINK_CODE .. args.code_hash, K.NEWEST_CODE .. login)
call('HDEL', K.FAREWELLS, args.chat)
call('HSET', K.CHATS, login, id .. ' ' .. args.chat)
return 1
