"""Structured Event Memory (Franklin et al. 2020), with the options of SEM-2.0 (Bezdek, Nguyen et al.)."""

from shem.segmentation.methods.sem.memory import EventMemory, Step
from shem.segmentation.methods.sem.scenes import Holograph, bind, holographic_width, unbind

__all__ = ["EventMemory", "Holograph", "Step", "bind", "holographic_width", "unbind"]
