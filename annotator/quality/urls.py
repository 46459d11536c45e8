from django.urls import URLPattern

page_routes: list[URLPattern] = []
api_routes: list[URLPattern] = []
