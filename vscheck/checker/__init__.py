"""All that is trusted: nothing else can say that a claim is proved."""
