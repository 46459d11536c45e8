from collections import defaultdict

from tools import messages


def test_one_english_message_has_one_chinese():
    """Django merges the catalogues, so only one of two translations would ever be shown."""
    chinese = defaultdict(dict)
    for folder in messages.FOLDERS:
        for message, text in messages.translations(folder).items():
            chinese[message][text] = folder.name
    assert {message: texts for message, texts in chinese.items() if len(texts) > 1} == {}
