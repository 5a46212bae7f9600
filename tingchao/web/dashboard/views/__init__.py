"""What each page shows. A view queries lazily, so a request for one chart or download pays for nothing else."""
