"""The public functions, which `jointrisk` hands out: they take models and tables."""
