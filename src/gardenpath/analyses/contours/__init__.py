"""Information contours: how speakers and writers spread information."""
