"""What a run asks of people, and what that holds up."""
