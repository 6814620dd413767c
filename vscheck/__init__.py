"""A symbolic-plus-numeric theorem checker."""
