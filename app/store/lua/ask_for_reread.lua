ask_for_reread(take())
