"""Patterns for what most projects need. They expect width folding, which covers full-width digits."""

from dataclasses import dataclass

from extraction.errors import gettext_noop

_ = gettext_noop


@dataclass(frozen=True)
class ReadyMade:
    title: str
    pattern: str


_MONTH = "(?:1[0-2]|0?[1-9])"
_DAY = "(?:3[01]|[12][0-9]|0?[1-9])"
_HAN_YEAR = "(?:[0-9]{4}|[〇零○一二三四五六七八九]{4}) ?年"
_HAN_MONTH = f"(?:{_MONTH}|十[一二]?|[一二三四五六七八九]) ?月"
_HAN_DAY = f"(?:{_DAY}|[二三]?十[一二三四五六七八九]?|[一二三四五六七八九]) ?[日号]"
_MONTH_NAME = (
    "(?-i:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t(?:ember)?)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\.?"
)
_NTH = f"{_DAY}(?:st|nd|rd|th)?"
_NUMBER = r"(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?"
_HAN_DIGIT = "[一二两三四五六七八九十壹贰叁肆伍陆柒捌玖拾]"
_HAN_NUMBER = f"{_HAN_DIGIT}(?:{_HAN_DIGIT}|[零〇百千万亿佰仟点])*"
_HAN_CURRENCY = "(?:美元|欧元|日元|港元|港币|英镑|元人民币|元整?|圆整?|块钱)"
_SCALE = r"(?:[百千]?[万亿]+| (?:thousand|million|billion)\b|(?:k|m|bn)\b)?"

READY_MADE = {
    "date": ReadyMade(
        _("Dates"),
        "|".join(
            [
                f"{_HAN_YEAR}(?: ?{_HAN_MONTH}(?: ?{_HAN_DAY})?)?",
                f"{_HAN_MONTH} ?{_HAN_DAY}",
                f"[0-9]{{4}}[-/.]{_MONTH}[-/.]{_DAY}",
                f"{_DAY}[-/.]{_DAY}[-/.][0-9]{{4}}",
                f"{_MONTH_NAME} [0-9]{{4}}",
                f"{_MONTH_NAME} {_NTH}(?:,? [0-9]{{4}})?",
                f"{_NTH} {_MONTH_NAME}(?:,? [0-9]{{4}})?",
            ]
        ),
    ),
    "amount": ReadyMade(
        _("Amounts of money"),
        "|".join(
            [
                f"(?:人民币)?(?:{_NUMBER} ?[多余]?[百千]?[万亿]*[多余]?|{_HAN_NUMBER}){_HAN_CURRENCY}",
                rf"(?:US\$|HK\$|[$¥￥€£]|(?:USD|RMB|CNY|EUR|GBP) ?){_NUMBER}{_SCALE}元?",
                f"{_NUMBER}{_SCALE} ?(?:dollars?|euros?|yuan|USD|RMB|CNY|EUR|GBP)",
            ]
        ),
    ),
    "id": ReadyMade(
        _("ID numbers (resident, social credit, US social security)"),
        "[1-9][0-9]{5}(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])[0-9]{3}[0-9X]"
        "|[159Y][1239][0-9]{6}[0-9A-HJ-NP-RTUWXY]{10}|[0-9]{3}-[0-9]{2}-[0-9]{4}",
    ),
    "phone": ReadyMade(
        _("Phone numbers"),
        r"(?:\+86[- ]?)?1[3-9][0-9][- ]?[0-9]{4}[- ]?[0-9]{4}|0[0-9]{2,3}-[0-9]{7,8}"
        r"|(?:\+1[- ])?(?:\([0-9]{3}\) ?|[0-9]{3}-)[0-9]{3}-[0-9]{4}",
    ),
    "code": ReadyMade(
        _("Model and fault codes"),
        "(?-i:[A-Z]+(?:-[A-Z]+)*-?[0-9]+[A-Za-z0-9]*(?:[-/][A-Z0-9][A-Za-z0-9]*)*)",
    ),
}
