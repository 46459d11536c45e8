"""`python -m tools.messages` brings each Chinese catalogue in line with the code, and lists what lacks a translation.

A file's catalogue is in the nearest `locale` folder above it. A message that another one has
translated is copied from there. Name folders to update only those.
"""

import io
import sys
from collections.abc import Iterator
from pathlib import Path

import django
from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.pofile import read_po, write_po
from django.conf import settings
from django.utils.translation.template import templatize

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = sorted(path.parent for top in ("annotator", "extraction") for path in (ROOT / top).rglob("locale"))
_KEYWORDS = DEFAULT_KEYWORDS | {"gettext_lazy": None, "gettext_noop": None, "ngettext_lazy": (1, 2)}
_AND_PLURAL = "\0"  # joins a message's singular and plural, as in a compiled catalogue


def _key(forms: object) -> str:
    return _AND_PLURAL.join(filter(None, forms)) if isinstance(forms, tuple | list) else str(forms)


def catalogue_path(folder: Path) -> Path:
    return folder / "locale/zh_Hans/LC_MESSAGES/django.po"


def messages_in(folder: Path) -> Iterator[str]:
    for path in sorted([*folder.rglob("*.py"), *folder.rglob("*.html")]):
        if next(parent for parent in path.parents if parent in FOLDERS) != folder:
            continue
        code = path.read_text(encoding="utf-8")
        if path.suffix == ".html":
            code = "\n".join(line.strip() for line in templatize(code).splitlines())
        for found in extract("python", io.BytesIO(code.encode()), _KEYWORDS):
            yield _key(found[1])


def translations(folder: Path) -> dict[str, str]:
    if not catalogue_path(folder).exists():
        return {}
    with catalogue_path(folder).open("rb") as file:
        return {_key(each.id): _key(each.string) for each in read_po(file) if each.id and _key(each.string)}


def update(folder: Path, known: dict[str, str]) -> list[str]:
    """Returns the messages that still lack a translation."""
    catalogue = Catalog(locale="zh_Hans", fuzzy=False)
    for message in sorted(set(messages_in(folder))):
        singular, _joint, plural = message.partition(_AND_PLURAL)
        if plural:  # Chinese has one form for both
            catalogue.add((singular, plural), (known.get(message) or known.get(plural, ""),))
        else:
            catalogue.add(message, known.get(message, ""))
    entries = io.BytesIO()
    write_po(entries, catalogue, width=0, omit_header=True)
    header = b'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"\n"Language: zh_Hans\\n"\n'
    header += b'"Plural-Forms: nplurals=1; plural=0;\\n"\n\n'
    catalogue_path(folder).parent.mkdir(parents=True, exist_ok=True)
    catalogue_path(folder).write_bytes(header + entries.getvalue().rstrip() + b"\n")
    return [_key(entry.id) for entry in catalogue if entry.id and not _key(entry.string)]


def main() -> None:
    settings.configure()
    django.setup()
    known = {message: text for folder in FOLDERS for message, text in translations(folder).items()}
    for folder in [Path(name).resolve() for name in sys.argv[1:]] or FOLDERS:
        for message in update(folder, known | translations(folder)):
            print(f"{folder.name}: {message.replace(_AND_PLURAL, ' | ')}")


if __name__ == "__main__":
    main()
