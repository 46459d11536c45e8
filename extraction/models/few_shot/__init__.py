"""The research methods for few examples, and their comparison. The main path never imports them."""
