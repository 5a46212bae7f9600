"""The four models, and the parts they share. Each model has a `fit`, places passages, and is stored without pickle."""
