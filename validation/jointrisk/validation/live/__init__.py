"""Tests of a running implementation: the vectors, the invariances, and a search."""
