"""Test vectors for other implementations, and the scoring of their answers."""
