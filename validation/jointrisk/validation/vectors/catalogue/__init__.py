"""The questions behind the vectors. Ids are numbered in order, so lists only grow at the end."""
