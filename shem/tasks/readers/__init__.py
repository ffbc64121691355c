"""Readers of benchmark files, as published or as people save them."""
