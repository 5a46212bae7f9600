"""Text in, numbers and words out: encoders, term weights, clustering, keywords and labels."""
