"""The network: tensors in, named results out.

Shapes use B for chains, T for events, D for the width, F for frames and A for abstract frames.
"""
