"""The HTTP API, the dashboard, and the private channel through which other commands reach a running `serve`."""
