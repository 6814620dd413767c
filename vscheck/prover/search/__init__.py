"""The search for solutions: witnesses against a claim, and examples of its hypotheses."""
