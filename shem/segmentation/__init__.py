"""Event boundaries. Methods register by name and load when they are first used."""

from shem.segmentation.inputs import read_stream
from shem.segmentation.method import FittedMethod, Method, Signal
from shem.segmentation.registry import make_method, method_names, register
from shem.segmentation.segmenting import Segment, Segmentation, analyse, segment
from shem.segmentation.stream import Stream

__all__ = [
    "FittedMethod",
    "Method",
    "Segment",
    "Segmentation",
    "Signal",
    "Stream",
    "analyse",
    "make_method",
    "method_names",
    "read_stream",
    "register",
    "segment",
]
