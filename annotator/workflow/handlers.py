from annotator.jobs.registry import PERIODIC
from annotator.workflow.transitions import advance_idle_batches

PERIODIC.append(advance_idle_batches)
