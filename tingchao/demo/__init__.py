"""A bundled stream of invented posts, for trying Tingchao without any data of your own."""
