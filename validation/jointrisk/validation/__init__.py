"""The evidence: worked examples and proofs, test vectors, audits and live tests."""
