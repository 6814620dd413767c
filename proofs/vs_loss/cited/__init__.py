"""The results that the proofs cite. Each is tested on draws."""
