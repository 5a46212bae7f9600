"""The default method: terms, hashtags, vectors and time, fused into one score."""
