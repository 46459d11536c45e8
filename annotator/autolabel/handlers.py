from django.utils.translation import gettext_lazy as _

from annotator.autolabel.batches import label_the_rest
from annotator.autolabel.outputs import MachineBatchMade, Offers, ShardDone
from annotator.autolabel.planning import make_offers
from annotator.autolabel.rounds import are_running, go_on
from annotator.autolabel.scoring import answer_shard
from annotator.jobs.registry import KINDS, PERIODIC, JobKind
from annotator.learning.active.feedback import PICKED_ELSEWHERE

STAGES = {
    "testing": _("Comparing it with people's work"),
    "sampling": _("Reading a part of the documents"),
    "labelling": _("Labelling"),
}

KINDS["auto-plan"] = JobKind(
    _("What a machine could label"), make_offers, Offers, STAGES, "autolabel/offers.html", announced=False
)
KINDS["auto-label"] = JobKind(
    _("Machine batch"), label_the_rest, MachineBatchMade, STAGES, "autolabel/made.html"
)
KINDS["auto-shard"] = JobKind(
    _("Labelling"), answer_shard, ShardDone, STAGES, "autolabel/made.html", announced=False
)
PERIODIC.append(go_on)
PICKED_ELSEWHERE.append(are_running)
