"""The front door: load a model, then fill, rank, embed."""

from shem.model.bridging import CandidateChain
from shem.model.filling import Candidate
from shem.model.loading import load
from shem.model.model import Model
from shem.model.reconstruction import ChainFrames

__all__ = ["Candidate", "CandidateChain", "ChainFrames", "Model", "load"]
