"""Files to posts: formats, fields, times and cleaning."""
