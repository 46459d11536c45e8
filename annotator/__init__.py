"""The Django project. An app's models and services import only the apps that settings list before it."""
