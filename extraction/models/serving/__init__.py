"""Running a trained model with no torch: in the server, in the user's own code, and as an exported folder."""
