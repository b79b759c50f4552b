"""What is particular to fundus photos: arrays in, arrays out."""
