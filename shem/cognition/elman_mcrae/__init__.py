"""The model of event knowledge (Elman and McRae 2019)."""
