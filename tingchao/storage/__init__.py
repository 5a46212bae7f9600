"""ClickHouse: the schema, numbered commits, and every query."""
