-- Replaces everything of ours by what the given commands write, in one step. Returns 0 if it may not.
local old, cursor = {}, '0'
repeat
  local page = call('SCAN', cursor, 'MATCH', K.PREFIX .. '*', 'COUNT', 10000)
  for _, key in ipairs(page[2]) do
    local prefix = string.match(key, '^[^:]+:[^:]+:')
    if not args.replace and (prefix == K.ISSUE or prefix == K.INTAKE or key == K.TOKENS) then return 0 end
    if key ~= K.WORKERS then old[#old + 1] = key end
  end
  cursor = page[1]
until cursor == '0'
for _, key in ipairs(old) do call('UNLINK', key) end

local word = 2
for _, length in ipairs(args.command_lengths) do
  call(unpack(ARGV, word, word + length - 1))
  word = word + length
end
open_gap()
for _, job in ipairs({'inbox', 'outbox'}) do wake(job) end
call('PUBLISH', K.CHANGES, '*')
return 1
