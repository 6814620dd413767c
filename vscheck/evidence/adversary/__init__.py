"""Searches the data that a sampler can return for an instance that breaks a claim."""
