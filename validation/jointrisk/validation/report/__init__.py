"""The verification report: its evidence, its record, and the page that a reviewer files."""
