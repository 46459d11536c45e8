from django.urls import path

from annotator.quality import api, views

_ROOT = "projects/<int:project_id>/"
_PAGES = f"{_ROOT}quality/"

page_routes = [
    path(_PAGES, views.quality, name="quality"),
    path(f"{_PAGES}agreement/", views.agreement, name="agreement"),
    path(f"{_PAGES}agreement/documents/", views.agreement_documents, name="agreement-documents"),
    path(f"{_PAGES}agreement/adjudicate/", views.adjudicate_imported, name="adjudicate-imported"),
    path(f"{_PAGES}people/", views.people_page, name="people"),
    path(f"{_ROOT}ledger/", views.ledger, name="ledger"),
    path(f"{_PAGES}health/", views.health, name="data-health"),
    path(f"{_PAGES}errors/", views.errors, name="likely-errors"),
    path(f"{_PAGES}errors/wording/", views.concordance, name="concordance"),
    path(f"{_PAGES}errors/fixes/<int:fix_id>/undo/", views.undo_fix, name="undo-fix"),
    path(f"{_PAGES}gold/", views.gold_page, name="gold"),
    path(f"{_PAGES}gold/seal/", views.seal, name="seal-gold"),
    path(f"{_PAGES}gold/let-through/", views.let_through, name="let-through"),
    path(f"{_PAGES}gold/score/", views.score_on_gold, name="score-on-gold"),
    path(f"{_PAGES}people/qualification/", views.decide_qualification, name="decide-qualification"),
    path(f"{_PAGES}errors/search/", views.search_for_errors, name="search-for-errors"),
    path(f"{_PAGES}errors/wording/fix/", views.fix_wording, name="fix-wording"),
]
api_routes = [
    path(f"{_ROOT}agreement/", api.agreement),
    path(f"{_ROOT}agreement/csv/", api.agreement_csv, name="agreement-csv"),
    path(f"{_ROOT}agreement/documents/", api.agreement_documents),
    path(f"{_ROOT}progress/", api.progress),
    path(f"{_ROOT}progress/mine/", api.my_progress),
    path(f"{_ROOT}people/", api.people_report),
    path(f"{_ROOT}people/qualification/", api.decide_qualification),
    path(f"{_ROOT}ledger/", api.ledger),
    path(f"{_ROOT}ledger/csv/", api.ledger_csv, name="ledger-csv"),
    path(f"{_ROOT}quality/", api.card),
    path(f"{_ROOT}quality/health/", api.health),
    path(f"{_ROOT}quality/wordings/", api.uneven),
    path(f"{_ROOT}quality/concordance/", api.concordance),
    path(f"{_ROOT}quality/fixes/", api.fixes),
    path(f"{_ROOT}quality/fixes/<int:fix_id>/undo/", api.undo_fix),
    path(f"{_ROOT}quality/doubts/", api.doubts),
    path(f"{_ROOT}gold/", api.gold_set),
    path(f"{_ROOT}gold/seal/", api.seal),
    path(f"{_ROOT}gold/let-through/", api.let_through),
    path(f"{_ROOT}gold/final-acceptances/", api.final_acceptances),
]
