"""The analysis of the VS-loss by Behnia, Wang and Thrampoulidis: its model, its regime, and one file a result."""
