"""The emotion and tone of a post: the model that ships, and any Hugging Face classifier in its place."""
