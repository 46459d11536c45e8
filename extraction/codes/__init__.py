"""Lists of codes, such as ICD-10: reading them, and finding a code by its name."""
