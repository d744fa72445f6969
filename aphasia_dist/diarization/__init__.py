"""Who speaks when, in a recording that has no transcript."""
