import json
import os
import subprocess
import sys
from collections import Counter

import pytest

import extraction
from extraction.__main__ import main
from extraction.demo import demo_examples
from extraction.formats import jsonl
from extraction.models.tagger import Tagger
from extraction.records import dump_record, parse_record


@pytest.fixture(scope="module")
def folder(tmp_path_factory, tiny_encoder):
    folder, examples = tmp_path_factory.mktemp("commands"), demo_examples()
    for name, part in (("train", examples[:300]), ("dev", examples[300:])):
        (folder / name).write_bytes(b"".join(jsonl.write(part, Counter())))
    main(
        [
            "train",
            f"{folder}/train",
            f"--dev={folder}/dev",
            f"--out={folder}/model",
            f"--encoder={tiny_encoder}",
        ]
    )
    return folder


def test_train_predict_and_score(folder, capsys):
    main(["predict", f"{folder}/model", f"{folder}/dev"])
    output = capsys.readouterr().out
    records = [json.loads(line) for line in output.splitlines()]
    assert [record["id"] for record in records] == [example.id for example in demo_examples()[300:]]
    assert all(0 < entity["confidence"] <= 1 for record in records for entity in record["entities"])
    (folder / "predicted").write_text(output, encoding="utf-8")
    main(["score", f"{folder}/dev", f"{folder}/predicted", "--json"])
    f1 = json.loads(capsys.readouterr().out)["strict"]["f1"]
    card = json.loads((folder / "model/quandian.json").read_bytes())
    assert f1 > 0.5
    assert card["scores"]["strict"]["f1"] == pytest.approx(f1, abs=0.03)
    assert card["calibrated"]


# Runs an exported predict.py with nothing to import but what its requirements.txt names.
BARE = """
import runpy, sys
absent = "torch transformers extraction pydantic orjson scipy safetensors annotated_types re2 ahocorasick_rs"
sys.modules.update(dict.fromkeys(set(absent.split()) - set(sys.argv.pop().split())))
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.mark.parametrize("rules", [False, True])
def test_an_exported_folder_prints_what_predict_prints(folder, tmp_path, capsys, rules):
    model, texts, out = folder / "model", tmp_path / "texts.jsonl", tmp_path / "out"
    if rules:
        (tmp_path / "rules").write_text(json.dumps({"rules": [{"label": "地点", "terms": ["合肥"]}]}))
        main(
            f"train {folder}/dev --recipe features --knowledge {tmp_path}/rules --out {(model := tmp_path / 'm')}".split()
        )
    long = {"text": "".join(example.text for example in demo_examples()[:30]), "来源": "报纸"}
    texts.write_bytes((folder / "dev").read_bytes() + json.dumps(long).encode())
    main(["export", str(model), f"--out={out}"])
    main(["predict", str(model), str(texts)])
    expected = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    more = "pydantic annotated_types orjson re2 ahocorasick_rs" * rules
    printed = subprocess.check_output([sys.executable, "-c", BARE, out / "predict.py", texts, more])
    assert list(map(json.loads, printed.splitlines())) == expected
    assert [dump_record(parse_record(record)) for record in expected] == expected
    assert len(expected[-1]["entities"]) > 30
    assert len((out / "requirements.txt").read_text().split()) == (7 if rules else 3)
    assert ("| 地点 |" in (out / "README.md").read_text(encoding="utf-8")) != rules
    (alone,) = extraction.load(str(model)).predict([expected[0]["text"]])
    assert [e["confidence"] for e in alone["entities"]] == pytest.approx(
        [e["confidence"] for e in expected[0]["entities"]]
    )


def test_a_trained_folder_predicts_without_loading_torch(folder):
    code = (
        "import extraction, sys; extraction.load(sys.argv[1]).predict('合肥'); print('torch' in sys.modules)"
    )
    no_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    assert (
        subprocess.check_output([sys.executable, "-c", code, folder / "model"], env=no_gpu).strip()
        == b"False"
    )


def test_prediction_covers_long_and_empty_texts(folder):
    text = "青禾科技宣布将在合肥建设新的研发中心。" * 60
    long, empty = Tagger.load(folder / "model").predict([text, " "])
    assert long.entities[-1].end > len(text) - 20
    assert len(set(long.entities)) == len(long.entities) >= 60
    assert empty.entities == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train {0}/train --out {0}/model", "not empty"),
        ("train {0}/train --out {0}/new --encoder {0}", "does not hold an encoder"),
        ("export {0}/model --out {0}", "not empty"),
        ("predict {0} {0}/dev", "not a model folder"),
        ("score {0}/train {0}/dev", "same texts"),
        ("convert {0}/missing", "No such file"),
    ],
)
def test_mistakes_end_with_one_message(folder, arguments, message):
    with pytest.raises(SystemExit, match=message):
        main(arguments.format(folder).split())


def test_simulate_compares_strategies_and_draws_them(folder, tiny_encoder, capsys):
    options = f"--sizes 20 40 --limit 120 --encoder {tiny_encoder} --plot {folder}/plot.svg"
    (folder / "quick.json").write_text('{"base": "quick", "relations": "none", "min_steps": 50}')
    options += f" --recipe {folder}/quick.json --strategies random spread questions"
    main(f"simulate {folder}/train --test {folder}/dev {options}".split())
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[1:]]
    assert [row[:2] for row in rows[:4]] == [
        ["random", "20"],
        ["random", "40"],
        ["spread", "20"],
        ["spread", "40"],
    ]
    assert int(rows[1][2]) > int(rows[0][2])
    assert (folder / "plot.svg").read_text().count("<polyline") == 6
