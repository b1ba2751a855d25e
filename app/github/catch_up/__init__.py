"""Finding what never reached us: on the threads themselves, and in GitHub's log of deliveries."""
