"""The published network: recurrent, with one position for each token."""

from shem.nn.presets.paper.network import PaperNetwork

__all__ = ["PaperNetwork"]
