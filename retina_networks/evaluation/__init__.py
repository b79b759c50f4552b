"""Score masks against graders' labels."""
