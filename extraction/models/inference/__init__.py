"""From a head's scores to entities, and the fast graph that serves them."""
