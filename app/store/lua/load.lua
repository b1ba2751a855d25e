local by, wanted = take(), take()
if by == 'name' then
  local id = call('HGET', K.NAMES, wanted)
  wanted = id and id .. ':' .. take()
elseif by == 'question' then
  wanted = call('HGET', K.QUESTIONS, wanted)
end
if not wanted then return false end
return {server(), snapshot(follow_transfers(wanted))}
