"""Finding codes in a list."""

from extraction.codes.search import Codes


def test_pinyin_follows_a_words_reading_where_a_character_has_several():
    codes = Codes("N30\t膀胱炎\nK59\t便秘\nR15\t大便失禁")
    found = [[entry.code for entry in codes.typed(query, 5)] for query in ("pangguang", "pgy", "dabian")]
    assert found == [["N30"], ["N30"], ["R15"]]
