"""The two papers' own recipes and comparisons. Nothing here makes or steers the shipped weights."""
