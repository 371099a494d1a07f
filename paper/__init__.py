"""Fills the paper and the manual with what the tables in paper/results hold."""
