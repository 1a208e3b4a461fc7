"""Planet, binary or junk? A scorer for signals that repeat, read from the folded light curve."""
