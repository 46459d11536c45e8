"""From a network's scores to answers, in NumPy alone. Training, the server and exported models all decode here."""
