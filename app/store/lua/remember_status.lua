-- The issue may have moved or expired while its status comment was being written.
local key, comment = K.ISSUE .. follow_transfers(take()), take()
if call('EXISTS', key) == 1 then call('HSET', key, 'status', comment) end
