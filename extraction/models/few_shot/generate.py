"""Generated structure, as UIE does on T5: schema and text in, a record out, which is then found in the text."""

import random
from collections.abc import Iterator, Sequence

from extraction.chunks import chunks
from extraction.models.few_shot.seq2seq import Seq2Seq, Seq2SeqExample
from extraction.rules.matcher import Matcher, Rule
from extraction.spans import Example, Span

BETWEEN, NAMES, NOTHING = " ; ", " : ", "none"
LONGEST_RECORD = 96  # tokens
BATCH = 16


class Generator(Seq2Seq):
    def _asked(self, text: str) -> str:
        return f"{BETWEEN.join(self.card.labels)} text{NAMES}{text}"

    def training_examples(self, example: Example, rng: random.Random) -> list[Seq2SeqExample]:
        """Pair the schema and the text with the record to write."""
        record = BETWEEN.join(
            f"{span.label}{NAMES}{example.text[span.start : span.end]}" for span in example.entities
        )
        return [Seq2SeqExample(self._asked(example.text), record or NOTHING)]

    def find_all(self, texts: Sequence[str]) -> Iterator[list[Span]]:
        """Generate each text's record, and find its fields in the text."""
        for part in chunks(texts, BATCH):
            read = self.tokens(list(map(self._asked, part)))
            written = self.model.generate(
                input_ids=read.input_ids,
                attention_mask=read.attention_mask,
                max_new_tokens=LONGEST_RECORD,
                num_beams=1,
                do_sample=False,
            )
            yield from map(
                self._located, part, self.tokenizer.batch_decode(written, skip_special_tokens=True)
            )

    def _located(self, text: str, record: str) -> list[Span]:
        """A field with an unknown label, or a wording that the text lacks, is dropped."""
        labels, rules = {"".join(label.split()): label for label in self.card.labels}, []
        for field in record.split(BETWEEN.strip()):
            name, _colon, wording = field.partition(NAMES.strip())
            if (label := labels.get("".join(name.split()))) and wording.strip():
                spellings = [wording.strip(), "".join(wording.split())]  # tokenizers add blanks
                rules.append(Rule(label, spellings, fold=True))
        return Matcher(rules).find(text)


fit = Generator.fit
