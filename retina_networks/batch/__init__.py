"""Many files: find them, work them, resume, and keep the table."""
