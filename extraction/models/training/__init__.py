"""Training a model: its data, the choices left to that data, the loop, and distillation."""
