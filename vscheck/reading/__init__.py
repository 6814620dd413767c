"""Reads what users type into the language of claims."""
