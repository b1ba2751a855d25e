return {catching_up() and 1 or 0, call('HGETALL', K.META)}
