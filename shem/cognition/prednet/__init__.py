"""PredNet (Lotter et al. 2016), and its event boundaries (Ahmed 2022)."""
