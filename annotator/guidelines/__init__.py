"""The guideline, its versions and its hard cases."""
