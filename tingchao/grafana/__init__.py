"""What Tingchao installs in Grafana. `definitions` is the one source, for both `files` and `push`."""
