"""The numbers by which spaCy's binary files name strings."""

import struct

_ATTRIBUTES = """ID ORTH LOWER NORM SHAPE PREFIX SUFFIX LENGTH CLUSTER LEMMA POS TAG DEP ENT_IOB ENT_TYPE HEAD
SENT_START SPACY PROB LANG"""
_FLAGS = """IS_ALPHA IS_ASCII IS_DIGIT IS_LOWER IS_PUNCT IS_SPACE IS_TITLE IS_UPPER LIKE_URL LIKE_NUM LIKE_EMAIL
IS_STOP IS_OOV_DEPRECATED IS_BRACKET IS_QUOTE IS_LEFT_PUNCT IS_RIGHT_PUNCT IS_CURRENCY"""
_SPEECH = "ADJ ADP ADV AUX CONJ CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X EOL SPACE"
_ENTITIES = """PERSON NORP FACILITY ORG GPE LOC PRODUCT EVENT WORK_OF_ART LANGUAGE LAW DATE TIME PERCENT MONEY
QUANTITY ORDINAL CARDINAL"""
_DEPENDENCIES = """acomp advcl advmod agent amod appos attr aux auxpass cc ccomp complm conj cop csubj csubjpass dep
det dobj expl hmod hyph infmod intj iobj mark meta neg nmod nn npadvmod nsubj nsubjpass num number oprd obj obl
parataxis partmod pcomp pobj poss possessive preconj prep prt punct quantmod relcl rcmod root xcomp acl"""
# These are known by their position, and never hashed. Even a token such as "number" is.
SYMBOLS = [
    "",
    *_FLAGS.split(),
    *(f"FLAG{number}" for number in range(19, 64)),
    *f"{_ATTRIBUTES} {_SPEECH}".split(),
    *(f"DEPRECATED{number:03}" for number in range(1, 277)),
    *f"{_ENTITIES} {_DEPENDENCIES} ENT_KB_ID MORPH ENT_ID IDX _".split(),
]
_POSITIONS = {symbol: number for number, symbol in enumerate(SYMBOLS)}
_FACTOR, _MASK = 0xC6A4A7935BD1E995, 2**64 - 1


def _murmur(data: bytes) -> int:
    """MurmurHash64A with the seed 1. Its Python packages give only the later MurmurHash3."""
    whole = len(data) // 8 * 8
    value = (1 ^ len(data) * _FACTOR) & _MASK
    for (block,) in struct.iter_unpack("<Q", data[:whole]):
        block = block * _FACTOR & _MASK
        value = (value ^ (block ^ block >> 47) * _FACTOR & _MASK) * _FACTOR & _MASK
    if tail := data[whole:]:
        value = (value ^ int.from_bytes(tail, "little")) * _FACTOR & _MASK
    value = (value ^ value >> 47) * _FACTOR & _MASK
    return value ^ value >> 47


def string_id(string: str) -> int:
    """Compute the number that spaCy gives to a string."""
    return _POSITIONS[string] if string in _POSITIONS else _murmur(string.encode())
