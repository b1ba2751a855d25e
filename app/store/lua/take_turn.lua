local key, holder, milliseconds = K.TURN .. take(), take(), take()
if (call('GET', key) or holder) ~= holder then return 0 end
if milliseconds == '0' then call('DEL', key) else call('SET', key, holder, 'PX', milliseconds) end
return 1
