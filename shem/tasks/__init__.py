"""Benchmarks. Each scores a model beside baselines, and never shows it a frame."""

from shem.tasks.boundaries import evaluate_boundaries
from shem.tasks.cloze import evaluate_cloze
from shem.tasks.frame_tagging import evaluate_frames
from shem.tasks.missing import evaluate_missing
from shem.tasks.perplexity import evaluate_perplexity
from shem.tasks.readers.boundaries import Human, read_human
from shem.tasks.report import Figure, Report
from shem.tasks.sampling import Sample
from shem.tasks.similarity import evaluate_similarity

__all__ = [
    "Figure",
    "Human",
    "Report",
    "Sample",
    "evaluate_boundaries",
    "evaluate_cloze",
    "evaluate_frames",
    "evaluate_missing",
    "evaluate_perplexity",
    "evaluate_similarity",
    "read_human",
]
