"""Files to typed photos, scans and labels, and masks back to files."""
