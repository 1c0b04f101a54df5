"""Study files, published reproductions and the demo."""
