"""Training with Lightning."""

from shem.training.run import TrainingReport, train

__all__ = ["TrainingReport", "train"]
