"""The generative arc-hybrid dependency parser."""
