"""The dashboard's queries. Each is bounded by a period or a topic, so a view costs the same whatever the history."""
