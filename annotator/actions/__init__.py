"""Services that span several apps. Pages, API views and commands call them; no app's own services do."""
