"""Groups topics into stories: one real event, with its developments."""
