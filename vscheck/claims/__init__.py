"""What can be stated: expressions, kinds of claim, verdicts and results."""
