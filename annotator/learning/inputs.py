"""What the learning pages and their API routes take."""

from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from annotator.learning.models import LabelAim
from annotator.learning.versions.dev_errors import ERROR_KINDS
from annotator.web.rest import Input
from extraction.models.presets import DEFAULT_COMPARISON, METHOD_RECIPES


class QuestionsInput(Input):
    size = serializers.IntegerField(min_value=1, max_value=5000, default=200)


class BackfillInput(Input):
    every = serializers.BooleanField(default=False, help_text="Also documents with no candidate.")
    llm = serializers.BooleanField(default=False)


class AimInput(Input):
    aim = serializers.ChoiceField(LabelAim.Aim.values, default="balanced")
    precision = serializers.FloatField(
        label=_("Precision"), min_value=0.01, max_value=1, default=None, allow_null=True
    )


class RollBackInput(Input):
    to = serializers.IntegerField(default=None, help_text="The version that you expect to serve again.")


class RetrainInput(Input):
    recipe = serializers.JSONField(
        required=False, help_text="A preset's or saved recipe's name, or an object of options."
    )
    seed = serializers.IntegerField(min_value=0, max_value=2**31, required=False)
    start_from = serializers.IntegerField(
        required=False, help_text="A project whose serving model to go on from."
    )
    joint = serializers.IntegerField(required=False, help_text="A project to train together with.")
    llm = serializers.BooleanField(
        default=False,
        help_text="Whether to learn from the language model's labels too, where nobody has labelled.",
    )


class CompareInput(Input):
    methods = serializers.ListField(
        child=serializers.ChoiceField(list(METHOD_RECIPES)),
        min_length=1,
        max_length=len(METHOD_RECIPES),
        default=DEFAULT_COMPARISON,
    )
    shots = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=1000),
        min_length=1,
        max_length=10,
        default=[5, 20],
    )
    seeds = serializers.IntegerField(min_value=1, max_value=10, default=3)
    joint = serializers.IntegerField(
        required=False, help_text="The related project, for the methods that borrow."
    )
    seq2seq = serializers.CharField(default="", help_text="The model for the encoder-decoder methods.")


class RecipeInput(Input):
    name = serializers.CharField()
    options = serializers.DictField()
    chosen = serializers.BooleanField(default=False)
    replace = serializers.BooleanField(
        default=False, help_text="Whether it may replace a recipe of that name."
    )


class UploadInput(Input):
    file = serializers.FileField(label=_("File"), help_text="A ZIP of a model folder.")


class DownloadInput(Input):
    format = serializers.ChoiceField(
        ["weights", "onnx"],
        default="weights",
        help_text="weights can be uploaded again; onnx is a folder that runs without torch or Quandian.",
    )


class ErrorsInput(Input):
    kind = serializers.ChoiceField(list(ERROR_KINDS), default="")


class PredictInput(Input):
    texts = serializers.JSONField(help_text="One text, or a list of texts or of {text, meta}.")
    store = serializers.BooleanField(
        default=None,
        allow_null=True,
        help_text="Whether doubtful and random texts may go into the pool. They may, unless the token is read-only.",
    )
    llm = serializers.BooleanField(
        default=False, help_text="Whether the language model decides where the model is unsure."
    )
