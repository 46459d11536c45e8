from annotator.jobs.registry import PERIODIC
from annotator.jobs.services import sweep

PERIODIC.append(sweep)
