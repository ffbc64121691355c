"""A story as a page of HTML. Nothing here imports a heavy library until it is used."""

from shem.page.explaining import Explanation, explain

__all__ = ["Explanation", "explain"]
