from django import forms

from annotator.editor.parking import ACTIONS
from annotator.web.forms import Form


class SettlementForm(Form):
    action = forms.ChoiceField(choices=[(action, action) for action in ACTIONS])
    answer = forms.CharField(required=False, max_length=2000)
