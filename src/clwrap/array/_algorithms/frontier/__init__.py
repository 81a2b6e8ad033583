"""Growing a binary image from the elements that changed last."""
