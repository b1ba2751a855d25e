-- The issue may have moved or expired while its status comment was being written.
local key = K.ISSUE .. follow_transfers(args.issue)
if call('EXISTS', key) == 1 then call('HSET', key, 'status', args.comment) end
