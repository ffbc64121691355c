"""The published network: recurrent, with one position for each token."""

from shem.nn.paper.network import PaperNetwork

__all__ = ["PaperNetwork"]
