"""Loads claims, spreads the work of checking them, and gathers the results."""
