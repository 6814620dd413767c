"""The statements that fail as printed, each with its repair."""
