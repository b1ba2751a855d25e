-- Queues each delivery once. The log is walked newest first, so a redelivery is known before the attempt that failed.
if epoch() ~= args.epoch then return end
for _, delivery in ipairs(args.settled) do call('ZADD', K.RECOVERED, 'NX', score(delivery.at), delivery.guid) end
for place, delivery in ipairs(args.wanted) do
  if call('ZADD', K.RECOVERED, 'NX', score(delivery.at), delivery.guid) == 1 then
    -- Times are whole seconds, and within one the order matters too.
    gather('ZADD', K.MISSED, score(delivery.at + 0.999 - place / 1000), delivery.stored)
  end
end
if args.walk then call('HSET', K.META, 'walk', args.walk) else call('HDEL', K.META, 'walk') end
