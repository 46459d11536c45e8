from annotator.jobs.registry import PERIODIC
from annotator.operations.retention import hourly, prune_files, prune_here, prune_rows

PERIODIC.extend(map(hourly, (prune_rows, prune_files, prune_here)))
