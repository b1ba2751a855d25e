-- The steps that have a log, one log's cursor and its end from `after` on, and the issue's latest post.
local steps = logged_steps(args.issue)
local step = args.step or steps[#steps] or ''
local cursor = tonumber(string.match(call('HGET', K.ACTIVITY .. args.issue, step) or '0', '^%d+'))
local wanted = math.min(cursor - args.after, args.most)
local text = wanted > 0 and call('GETRANGE', K.ACTIVITY .. args.issue .. ':' .. step, -wanted, -1) or ''
return {steps, cursor, text, call('HGET', K.ISSUE .. args.issue, 'activity')}
