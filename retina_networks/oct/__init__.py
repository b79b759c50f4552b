"""What is particular to OCT scans: arrays in, arrays out."""
