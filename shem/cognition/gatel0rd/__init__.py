"""GateL0RD, with its skip network and attention (Gumbsch et al. 2021, 2022)."""
