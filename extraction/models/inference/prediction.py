"""What a model says about a text. No torch here."""

from dataclasses import dataclass, field, replace

from extraction.spans import Answer, Category, Relation, Span

Names = dict[str, dict[str, str]]  # for "entities", "relations" and "categories": each label's other name


@dataclass(frozen=True)
class Prediction:
    entities: list[Span]
    candidates: list[Span]  # every span that is not unlikely, rivals included
    relations: list[Relation] = field(default_factory=list)
    categories: list[Category] = field(default_factory=list)
    category_candidates: list[Category] = field(default_factory=list)  # every category, with its probability

    @property
    def answer(self) -> Answer:
        return Answer(self.entities, self.relations, categories=self.categories)

    def renamed(self, new: Names) -> "Prediction":
        """Give the labels other names. One that has none is left out, and what two now share counts once."""
        names, relation_names, category_names = new["entities"], new["relations"], new["categories"]

        def spans(old: list[Span]) -> list[Span]:
            return [replace(span, label=names[span.label]) for span in old if span.label in names]

        def categories(old: list[Category]) -> list[Category]:
            kept = sorted((c for c in old if c.label in category_names), key=lambda c: -(c.confidence or 0))
            return list(dict.fromkeys(replace(c, label=category_names[c.label]) for c in kept))

        places = {span: place for place, span in enumerate(dict.fromkeys(spans(self.entities)))}
        relations = [
            Relation(places[ends[0]], places[ends[1]], relation_names[link.label], link.confidence)
            for link in self.relations
            if link.label in relation_names
            if len(ends := spans([self.entities[link.head], self.entities[link.tail]])) == 2
        ]
        return Prediction(
            list(places),
            spans(self.candidates),
            list(dict.fromkeys(relations)),
            categories(self.categories),
            categories(self.category_candidates),
        )
