"""Draws many instances, and says what they establish."""
