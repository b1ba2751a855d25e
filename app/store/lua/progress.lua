return {epoch(), NOW, is_new_store() and 1 or 0, call('HGETALL', K.META)}
