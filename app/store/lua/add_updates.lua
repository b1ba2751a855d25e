local seen_for = take()
while more() do
  local id, update = take(), take()
  if call('SET', K.UPDATE_SEEN .. id, 1, 'NX', 'EX', seen_for) then call('RPUSH', K.UPDATES, update) end
end
