-- Does what some stores forbid and our scripts need: INFO, and keys that were not declared, of several hash slots.
call('INFO', 'server')
call('EXISTS', K.DUE, K.OUTBOX)
return call('HGET', K.META, 'format')
