-- Records how a check of the delivery log ended. `gaps` is how many it has answered, by success or by failure.
if epoch() ~= args.epoch then return end
call('HSET', K.META, 'tried_at', NOW, 'rest', args.rest, 'gaps_tried', args.gaps)
if args.failure then
  call('HSET', K.META, 'failure', args.failure)
  call('HINCRBY', K.META, 'failures', 1)
else
  call('HSET', K.META, 'gaps_closed', args.gaps)
  call('HDEL', K.META, 'failure', 'failures')
end
