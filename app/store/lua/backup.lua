-- Reads the store for a backup, writing nothing. Given `issues`, it reads their bulky keys. Otherwise it reads
-- everything else, and those of any issue that is not `as_read`, so the whole is of this one moment.
local bulky = {K.ISSUE, K.EVENTS, K.SEEN}
local readers = {
  string = function(key) return {call('GET', key)} end,
  hash = function(key) return call('HGETALL', key) end,
  list = function(key) return call('LRANGE', key, 0, -1) end,
  set = function(key) return call('SMEMBERS', key) end,
  zset = function(key) return call('ZRANGE', key, 0, -1, 'WITHSCORES') end,
}
local records = {}

local function read(key)
  local kind = call('TYPE', key).ok
  if kind ~= 'none' then records[#records + 1] = {key, kind, call('PEXPIRETIME', key), readers[kind](key)} end
end

-- A commit moves the version, and whatever else writes to a bulky key lengthens the intake or sets the status.
local function fingerprint(issue)
  local stored = call('HMGET', K.ISSUE .. issue, 'version', 'status')
  return table.concat({stored[1] or '', stored[2] or '', call('LLEN', K.INTAKE .. issue)}, ' ')
end

if args.issues then
  local fingerprints = {}
  for _, issue in ipairs(args.issues) do
    fingerprints[#fingerprints + 1] = fingerprint(issue)
    for _, prefix in ipairs(bulky) do read(prefix .. issue) end
  end
  return {fingerprints, records}
end

local unchanged, changed = {}, {}
for issue, as_read in pairs(args.as_read) do
  if as_read == fingerprint(issue) then unchanged[issue] = true else changed[#changed + 1] = issue end
end
local is_bulky = {}
for _, prefix in ipairs(bulky) do is_bulky[prefix] = true end
local cursor = '0'
repeat
  local page = call('SCAN', cursor, 'MATCH', K.PREFIX .. '*', 'COUNT', 10000)
  for _, key in ipairs(page[2]) do
    local prefix, issue = string.match(key, '^([^:]+:[^:]+:)(.*)')
    -- Logs are large, and nothing depends on them.
    if prefix ~= K.ACTIVITY and not (is_bulky[prefix] and unchanged[issue]) then read(key) end
  end
  cursor = page[1]
until cursor == '0'
return {changed, records, NOW}
