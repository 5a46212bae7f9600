"""The HTTP API, and the private channel through which other commands reach a running `serve`."""
