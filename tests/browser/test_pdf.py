from extraction.formats import load


def test_a_pdf_that_a_browser_printed_gives_characters_and_not_radicals(new_page, tmp_path):
    text = (
        "青禾位于合肥，工人一行二人，长江文化日报。民虎西见角贝车门韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟母户黑"
    )
    page = new_page()
    page.set_content(f'<p lang="zh-CN">{text}</p>')
    page.pdf(path=tmp_path / "a.pdf")
    (example,) = load(tmp_path / "a.pdf")
    assert "".join(example.text.split()) == text
