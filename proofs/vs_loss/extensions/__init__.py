"""What the paper says of other losses, starts and noise, and what its assumptions are for."""
