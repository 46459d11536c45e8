"""What stands on the encoder. Every entity head has the interface in `base`."""
