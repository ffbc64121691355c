"""What a text says about its own boundaries: its cues, its cohesion and the six discontinuities."""
