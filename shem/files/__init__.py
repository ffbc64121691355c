"""Files of any kind: `reading`, `writing`, and the `manifest` of a stored folder."""
