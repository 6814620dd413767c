"""Behnia, Wang and Thrampoulidis on the VS-loss: their model, their regime, and one file a result."""
