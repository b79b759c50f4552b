"""The Python interface: one input in, one typed result out."""
