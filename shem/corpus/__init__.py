"""Documents in, corpora of events stored, and chains served for training."""
