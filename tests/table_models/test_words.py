"""Text in any script."""

import pickle
import unicodedata
from pathlib import Path

import pyarrow as pa
import pytest

import ftrl

from .reference import assert_hashed_as, rows_of, words_of

TEXT = ftrl.Features(text="t")


def shared_characters():
    """Those that Python's version of Unicode and the pinned one, 15.0, have in common."""
    newer = tuple(map(int, unicodedata.unidata_version.split("."))) > (15, 0, 0)
    known = unicodedata.ucd_3_2_0 if newer else unicodedata
    assigned = {c for c in map(chr, range(0x110000)) if known.category(c) not in ("Cn", "Co", "Cs")}
    # Later versions gave some old letters a capital or a folding.
    return sorted(c for c in assigned if set(c.casefold() + c.lower()) <= assigned)


@pytest.fixture(scope="module")
def characters():
    return shared_characters()


def test_every_character_splits_and_folds_as_unicodedata_says(characters):
    texts = [
        " ".join(f"x{c}y" for c in characters[k : k + 50]) for k in range(0, len(characters), 50)
    ]
    rows = [{"t": text} for text in texts]
    assert_hashed_as(rows, rows, ftrl.Features(text="t", ngrams=1))


def test_random_texts_give_the_reference(characters, rng):
    by_category = {}
    for character in characters:
        by_category.setdefault(unicodedata.category(character), []).append(character)
    groups = [*by_category.values(), *[list("aZ_9 ,")] * 9, list("ȺẞİſΣς退ั")]

    def text():
        chosen = (groups[k] for k in rng.integers(len(groups), size=rng.integers(30)))
        return "".join(group[rng.integers(len(group))] for group in chosen)

    rows = [{"t": text()} for _ in range(1000)]
    assert_hashed_as(pa.Table.from_pylist(rows), rows, TEXT)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Карта, CAFÉ “card”\u00a0Straße", ["карта", "café", "card", "straße"]),
        ("我要退款。iPhone15を", ["我", "要", "退", "款", "iphone15", "を"]),
        ("กัน हिन्दी 한국어", ["กั", "น", "हिन्दी", "한국어"]),
        ("cut \ud83d off", ["cut", "off"]),
    ],
)
def test_words_by_hand(text, words):
    model = ftrl.TableRegressor(ftrl.Features(text="t", ngrams=1), learner=ftrl.NormalizedFTRL(99))
    assert words_of(text) == words
    assert model.explain({"t": text}).keys() == {"intercept", *(f't has "{w}"' for w in words)}


def test_half_an_emoji_is_a_category_of_its_own_but_no_label_or_name():
    cells = ["cut \ud83d", "cut \ud83e", b"cut \xff", "cut "]
    assert len({tuple(row) for row in rows_of(ftrl.Features().transform({"x": cells}, 2**30))}) == 4
    model = ftrl.TableClassifier()
    model.learn({"x": cells}, [0, 1, 0, 1])
    assert r"x=cut \xed\xa0\xbd" in model.explain({"x": cells[0]})
    with pytest.raises(TypeError, match="y: row 1"):
        ftrl.TableClassifier().learn({"x": [1, 2]}, ["a", cells[0]])
    with pytest.raises(ValueError, match="not UTF-8"):
        model.learn_one({cells[0]: 1}, 0)


def test_a_model_from_format_2_keeps_the_ascii_rule():
    old = ftrl.load(Path(__file__).parent.parent / "saved/v2/tables/binary.ftrl")
    for model in (old, pickle.loads(pickle.dumps(old)), pickle.loads(pickle.dumps(old.snapshot()))):
        assert 'note has "É“a”退款"' in model.explain({"note": "É“A”退款"})
