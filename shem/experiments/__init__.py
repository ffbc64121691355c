"""Many training runs, one table."""

from shem.experiments.run import sweep
from shem.experiments.summary import Row, Spread

__all__ = ["Row", "Spread", "sweep"]
