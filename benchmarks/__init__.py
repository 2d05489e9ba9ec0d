"""Times jointrisk beside its peers. From a clone: python -m benchmarks --help"""
