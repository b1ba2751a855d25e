local key, holder = K.LOCK .. args.name, args.holder
if (call('GET', key) or holder) ~= holder then return 0 end
if args.milliseconds == 0 then call('DEL', key) else call('SET', key, holder, 'PX', args.milliseconds) end
return 1
