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
    loader: str = ""  # the module whose `load` opens its folder; none: it can be compared, but cannot serve
    trainer: str = "fit"  # the function in `module`
    resumes: bool = False  # from checkpoints
    pretrained: bool = True  # it builds on a pretrained model
    reads_rules: bool = False
    reads_pool: bool = False
    reads_definitions: bool = False  # of labels, so it can be asked about one that it never trained on


METHODS: dict[MethodName, Method] = {
    "tagger": Method("training.pipeline", "tagger", "train", resumes=True),
    "features": Method("feature_crf", "feature_crf", pretrained=False, reads_rules=True),
    "prompt": Method("few_shot.prompt", "few_shot.prompt", reads_definitions=True),
    "entlm": Method("few_shot.entlm", "few_shot.entlm", reads_rules=True, reads_pool=True),
    "bilstm": Method("few_shot.bilstm", "tagger", pretrained=False),
    "tradaboost": Method("few_shot.tradaboost", "tagger"),
    "generate": Method("few_shot.generate"),
    "lightner": Method("few_shot.lightner"),
    "template": Method("few_shot.template"),
}
