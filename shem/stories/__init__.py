"""A model at work on whole stories: one core for the library, the commands, spaCy and the HTML page.

spaCy imports this package whenever it starts, so nothing here imports a heavy library until it is used.
"""

from shem.stories.columns import fill_texts

__all__ = ["fill_texts"]
