"""What is fitted or pretrained: encoders, whitening, clustering, relevance, and the LLM."""
