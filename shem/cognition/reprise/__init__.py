"""REPRISE (Butz et al. 2019)."""
