"""A project's progress laid out for its overview: the points of its charts, and what each card concludes."""

from typing import Any

from annotator.projects.options import Options
from annotator.quality.outputs import Progress


def layout(progress: Progress, options: Options) -> dict[str, Any]:
    """Pick the latest figures, and list each chart's points. A point's `name` is what its axis shows."""
    trend = [
        point | {"name": f"{point['batch']}.{point['round']}" if point["round"] > 1 else str(point["batch"])}
        for point in progress["trend"]
    ]
    checks = [point for point in trend if point["error_rate"] is not None]
    agreements = [point for point in trend if point["agreement"] is not None]
    scored = [version for version in progress["models"] if version["f1"] is not None]
    days = [{"name": f"{each['day']:%m-%d}", "documents": each["documents"]} for each in progress["output"]]
    return {
        "days": days if any(day["documents"] for day in days) else [],
        "checks": checks,
        "agreements": agreements,
        "versions": [each | {"name": str(each["number"]), "target": options.target_f1} for each in scored],
        "target": options.target_f1,
    }
