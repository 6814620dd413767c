"""Takes hold of a sampler's random numbers: to steer them, to nudge them, and to see where they come from."""
