"""Chinese text without any model: folding, words, names, terms, keywords, and labels taken from posts."""
