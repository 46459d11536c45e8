"""From text to one vector a token: alignment, windows and the pretrained encoder."""
