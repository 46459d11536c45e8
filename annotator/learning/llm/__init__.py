"""A language model as a labeller: its endpoints, tries on labelled documents, runs, and what its labels are for."""
