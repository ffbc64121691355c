"""Models of how people predict, segment and remember events. docs/cognition.md compares them."""

from shem.cognition.base import EventModel, Trace
from shem.cognition.elman_mcrae.model import ElmanMcRae
from shem.cognition.elman_mcrae.words import RoleFiller
from shem.cognition.episodic.model import Episodic
from shem.cognition.experiment import Findings, reproduce
from shem.cognition.gatel0rd.model import GateL0RD
from shem.cognition.prednet.model import PredNet
from shem.cognition.reprise.model import Reprise

__all__ = [
    "ElmanMcRae",
    "Episodic",
    "EventModel",
    "Findings",
    "GateL0RD",
    "PredNet",
    "Reprise",
    "RoleFiller",
    "Trace",
    "reproduce",
]
