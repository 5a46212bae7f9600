"""A document is a list of blocks, which are written as HTML, Word or Markdown. Only the writers escape text."""
