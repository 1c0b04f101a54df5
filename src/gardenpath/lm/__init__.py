"""The language-model engine. Importing this package does not import torch."""
