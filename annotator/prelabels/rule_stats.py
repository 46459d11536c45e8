"""How rules do: on the project's texts, and with its annotators."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from annotator.corpus.models import Annotation
from annotator.corpus.selectors import visible
from annotator.prelabels.attributes import cues_of
from annotator.prelabels.matcher import compiled, matcher_for
from annotator.prelabels.models import Rule
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from extraction.rules.matcher import Matcher
from extraction.spans import Example, Span

# Bounds that keep the rules page quick in a project of any size.
TEXTS = 2000
CHARACTERS = 4_000_000
ANNOTATIONS = 5000
SHOWN = 20
AROUND = 30  # characters shown on each side of a hit


@dataclass(frozen=True)
class RulePreview:
    texts: int
    hits: int
    examples: list[Example]
    complete: bool  # whether those are all of the project's texts


def _sample(project: Project) -> list[str]:
    """The first texts, whole."""
    texts, length = [], 0
    for text in visible(project).order_by("id").values_list("text", flat=True)[:TEXTS].iterator(50):
        texts.append(text)
        if (length := length + len(text)) >= CHARACTERS:
            break
    return texts


def _excerpt(text: str, span: Span) -> Example:
    start = max(span.start - AROUND, 0)
    return Example(
        text[start : span.end + AROUND],
        [replace(span, start=span.start - start, end=span.end - start, source="")],
    )


def _finder(rule: Rule) -> Callable[[str], list[Span]]:
    project = rule.project
    if rule.kind == Rule.Kind.ATTRIBUTE:
        cues, others = cues_of(project, [rule]), matcher_for(project)
        return lambda text: [span for span in cues.apply(text, others.find(text)) if span.attributes]
    stops = project.rules.filter(kind=Rule.Kind.STOP, enabled=True) if rule.label_id else []
    label = label_set(project).names.get(rule.label_id or 0, "×")
    return Matcher([compiled(rule, label), *(compiled(stop, "") for stop in stops)]).find


def try_rule(rule: Rule) -> RulePreview:
    """Try a rule on the project's texts. The rule need not be saved.

    Stop lists apply, and other rules do not, except that an attribute rule is tried on the entities that they find.
    """
    project, find = rule.project, _finder(rule)
    texts = _sample(project)
    hits = [(text, span) for text in texts for span in find(text)]
    complete = not visible(project)[len(texts) :].exists()
    return RulePreview(len(texts), len(hits), [_excerpt(*hit) for hit in hits[:SHOWN]], complete)


def _outcomes(project: Project) -> Iterator[tuple[str, bool]]:
    latest = Annotation.objects.filter(document__project=project, purpose="label").order_by("-id")
    seen = set()
    for document, author, suggested, entities in latest.values_list(
        "document", "author", "suggested", "entities"
    )[:ANNOTATIONS]:
        if (document, author) not in seen:
            seen.add((document, author))
            kept = {(row["start"], row["end"], row["label"]) for row in entities}
            yield from (
                (row.get("source", ""), (row["start"], row["end"], row["label"]) in kept) for row in suggested
            )


def rule_records(project: Project) -> defaultdict[str, Counter[str]]:
    """Count, by each rule's source: its `hits` in the sample, and how often it was `offered` and `kept`."""
    records: defaultdict[str, Counter[str]] = defaultdict(Counter)
    matcher = matcher_for(project)
    for text in _sample(project):
        for span in matcher.find(text):
            records[span.source]["hits"] += 1
    for source, kept in _outcomes(project):
        records[source].update(offered=1, kept=kept)
    return records
