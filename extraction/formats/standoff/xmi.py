"""UIMA's XMI, as INCEpTION exports it: a document a file. The type system is not needed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from xml.etree import ElementTree

from extraction.errors import Refused, gettext_noop
from extraction.formats import zips
from extraction.formats.base import Format, Row, attempt
from extraction.formats.source import Source
from extraction.formats.standoff.layers import Layers, is_grammar
from extraction.spans import Example

_ = gettext_noop
MAX_SIZE = 256 * 2**20  # it is read whole
_ID = "{http://www.omg.org/XMI}id"
_PLUMBING = {_ID, "sofa", "begin", "end", "Governor", "Dependent"}


def recognise(source: Source) -> bool:
    """Say whether the source is XMI."""
    return source.opening.lstrip().startswith("<") and "http://www.omg.org/XMI" in source.opening[:2000]


def _layer(element: ElementTree.Element) -> str:
    return element.tag.replace(".ecore}", ".")


def _offset(element: ElementTree.Element, name: str) -> int:
    if not re.fullmatch(r"\d{1,9}", written := element.get(name, "0")):
        raise Refused("wrong_type", _("“%(field)s” must be a whole number."), field=name)
    return int(written)


def _parse(source: Source, root: ElementTree.Element) -> Example:
    sofa = next((each for each in root if each.tag.endswith("}Sofa") and "sofaString" in each.attrib), None)
    if sofa is None:
        raise Refused("no_text", _("The record has no “%(field)s”."), field="sofaString")
    found = Layers(sofa.attrib["sofaString"], source.notes)
    slots = {each.get(_ID): each for each in root if "target" in each.attrib and "sofa" not in each.attrib}
    marks = [each for each in root if "sofa" in each.attrib and not is_grammar(_layer(each))]
    for each in marks:  # a feature that takes several strings has an element for each
        for name in {inner.tag for inner in each if inner.text}:
            each.set(name, "|".join(inner.text for inner in each if inner.tag == name and inner.text))
    # A feature with no value is not written, so only all of a layer's elements show which it has.
    names: dict[str, dict[str, None]] = defaultdict(dict)
    slotted = set()
    for each in marks:
        names[each.tag].update((name, None) for name in each.attrib if name not in _PLUMBING)
        slotted |= {
            (each.tag, n)
            for n, v in each.attrib.items()
            if n not in _PLUMBING and v and slots.keys() >= set(v.split())
        }
    for each in marks:
        layer, key = _layer(each), each.get(_ID)
        features = {name: each.get(name, "") for name in names[each.tag] if (each.tag, name) not in slotted}
        if "Governor" in each.attrib:
            found.add_link(each.get("Governor"), each.get("Dependent"), layer, features)
        elif "end" not in each.attrib or "referenceType" in features or each.get("sofa") != sofa.get(_ID):
            found.leave_out(layer)  # a chain, or something about the whole document
        else:
            found.add_span(key, _offset(each, "begin"), _offset(each, "end"), layer, features)
            filled = (
                slots.get(slot)
                for n, v in each.attrib.items()
                if (each.tag, n) in slotted
                for slot in v.split()
            )
            for slot in (slot for slot in filled if slot is not None):
                found.add_link(key, slot.get("target"), layer, {"label": slot.get("role", "")})
    return found.example(source.name)


def read(source: Source) -> Iterator[Row]:
    """Read a file's one document."""
    if source.path.stat().st_size > MAX_SIZE:
        raise zips.too_large(source, MAX_SIZE)
    try:
        with source.open() as file:
            root = ElementTree.fromstring(file.read().lstrip())
    except ElementTree.ParseError as error:
        raise zips.damaged(source) from error
    yield attempt(None, partial(_parse, source), root)


FORMAT = Format("xmi", "UIMA XMI (INCEpTION)", recognise, read)
