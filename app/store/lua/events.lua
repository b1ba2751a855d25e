local key, after, limit = K.EVENTS .. args.issue, args.after, args.limit
local last = call('LINDEX', key, -1)
if not last then return {} end
-- Numbers are consecutive, so the list's end says where any of them is.
local newer = math.min(cjson.decode(last).seq - after, call('LLEN', key))
if newer <= 0 then return {} end
local start = call('LLEN', key) - newer
return call('LRANGE', key, start, start + limit - 1)
