"""The one table of methods: where each lives, whether it can serve, and what it reads. No torch here.

A method's module is imported only when the method is used.
"""

from dataclasses import dataclass
from typing import Literal

MethodName = Literal[
    "tagger", "prompt", "entlm", "features", "bilstm", "tradaboost", "generate", "lightner", "template"
]


@dataclass(frozen=True)
class Method:
    module: str  # under extraction.models
    serves: bool = True  # or else it can only be compared
    tagger: str = "tagger.Tagger"  # the class that opens its folder in torch
    trainer: str = "fit"  # the function in `module`
    resumes: bool = False  # from checkpoints
    pretrained: bool = True  # it builds on a pretrained model
    learns_choices: bool = False  # categories and attributes
    reads_rules: bool = False
    reads_pool: bool = False
    reads_definitions: bool = False  # of labels, so it can be asked about one that it never trained on


METHODS: dict[MethodName, Method] = {
    "tagger": Method("training.pipeline", trainer="train", resumes=True, learns_choices=True),
    "features": Method("feature_crf", pretrained=False, reads_rules=True),
    "prompt": Method("few_shot.prompt", tagger="few_shot.prompt.PromptTagger", reads_definitions=True),
    "entlm": Method("few_shot.entlm", tagger="few_shot.entlm.EntLmTagger", reads_rules=True, reads_pool=True),
    "bilstm": Method("few_shot.bilstm", pretrained=False, learns_choices=True),
    "tradaboost": Method("few_shot.tradaboost"),
    "generate": Method("few_shot.generate", serves=False),
    "lightner": Method("few_shot.lightner", serves=False),
    "template": Method("few_shot.template", serves=False),
}
