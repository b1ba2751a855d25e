return {vouch(take(), take(), take())}
