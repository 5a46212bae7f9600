"""The dashboard: pages rendered on the server, each with its charts and downloads at the same address."""
