"""Entities and relations in text, with no Django: values and files in, values and files out."""
