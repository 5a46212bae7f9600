"""What a study writes to its folder: the report, tables, figures and manifest."""
