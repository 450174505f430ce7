"""Features, labels and softmax rounds, the slow and obvious way, and a table of all kinds."""

import datetime
import itertools
import math
import re
import struct
import unicodedata

import numpy as np
from scipy.special import logsumexp, softmax
from xxhash import xxh64_intdigest

import ftrl


def xxh(data, seed):
    return xxh64_intdigest(data, seed % 2**64)


def words(*values):
    return b"".join((value % 2**64).to_bytes(8, "little") for value in values)


def bits(value):
    return struct.unpack("<Q", struct.pack("<d", value + 0.0))[0]


def is_null(value):
    return value is None or (isinstance(value, float) and math.isnan(value))


def category(value, key):
    if isinstance(value, float) and not value.is_integer():
        return xxh(words(bits(value)), key + 2)
    text = value if isinstance(value, str) else str(int(value))
    if re.fullmatch("0|-?[1-9][0-9]*", text) and -(2**63) <= int(text) < 2**63:
        return xxh(words(int(text)), key + 1)
    return xxh(text.encode(), key)


# By name, since unicodedata has no scripts. The first two belong to other scripts as well.
UNSPACED = re.compile(
    r"(?!IDEOGRAPHIC TALLY|JAVANESE PANGRANGKEP)"
    r"(HALFWIDTH |VERTICAL |CIRCLED |PARENTHESIZED )?(CJK|IDEOGRAPH|HIRAGANA|KATAKANA|KANA"
    r"|HENTAIGANA|BOPOMOFO|YI |THAI|LAO|KHMER|MYANMAR|TAI |NEW TAI|JAVANESE|BALINESE|AHOM|TANGUT"
    r"|NUSHU|HANGZHOU|COUNTING ROD UNIT|COUNTING ROD TENS|MASU|OLD CHINESE|$)"
)


def folded(character):
    """Unicode's simple folding, which keeps the length."""
    return next(c for c in (character.casefold(), character.lower(), character) if len(c) == 1)


def words_of(text):
    """A letter is a, a mark m, and a letter of a script that has no spaces w."""

    def kind(character):
        category = unicodedata.category(character)
        if category[0] == "M":
            return "m"
        if category[0] not in "LN":
            return "a" if character == "_" else " "
        return "w" if category != "Nd" and UNSPACED.match(unicodedata.name(character, "")) else "a"

    runs = re.finditer("wm*|[am]+", "".join(map(kind, text)))
    return ["".join(map(folded, text[run.start() : run.end()])) for run in runs]


def runs_of_words(text, key, longest):
    found = [xxh(word.encode(), key + 6) for word in words_of(text)]
    tokens = []
    for first in range(len(found)):
        run = found[first : first + longest]
        tokens += itertools.accumulate(run, lambda token, word: xxh(words(word), token))
    return list(dict.fromkeys(tokens))


def hashed_row(row, features, dim):
    """slot -> value, in the order in which they are summed."""
    entries, tokens = [], {}
    for name in sorted(row, key=str.encode):
        value, key = row[name], xxh(name.encode(), features.seed)
        if is_null(value) or name in features.ignore:
            continue
        if name in features.text:
            tokens[name] = runs_of_words(value, key, features.ngrams)
        elif isinstance(value, datetime.datetime):
            day, turn = value.weekday(), 2 * math.pi * (60 * value.hour + value.minute) / 1440
            season = 2 * math.pi * (value.timetuple().tm_yday - 1) / 365.25
            parts = [value.hour, day, value.month - 1, 24 * day + value.hour, 0, 0, 0, 0]
            waves = [
                round(2**20 * f(a)) / 2**20 for a in (turn, season) for f in (math.sin, math.cos)
            ]
            found = [xxh(words(256 * k + part), key + 7) for k, part in enumerate(parts)]
            entries += [pair for pair in zip(found, [1] * 4 + waves, strict=True) if pair[1]]
            tokens[name] = [found[3]]
            continue
        elif name in features.categorical or isinstance(value, str | bool | list):
            items = value if isinstance(value, list) else [value]
            tokens[name] = [category(item, key) for item in items if not is_null(item)]
        else:
            coarse, fine = (
                xxh(words(bits(value) >> 51), key + 4),
                xxh(words(bits(value) >> 48), key + 5),
            )
            entries += [(xxh(b"", key + 3), value)] * (value != 0)
            entries += [(coarse, 1), (fine, 1)] * features.bins
            tokens[name] = [coarse]
            continue
        entries += [(token, 1) for token in tokens[name]]
    for cross in sorted(map(sorted, features.crosses)):
        for parts in itertools.product(*(tokens.get(name, []) for name in cross)):
            entries.append((xxh(words(*parts), features.seed), 1))
    slots = {}
    for token, value in entries:
        slots[token * dim >> 64] = slots.get(token * dim >> 64, 0) + float(value)
    return slots


def rows_of(matrix):
    ends = zip(matrix.indptr, matrix.indptr[1:], strict=False)
    return [
        list(zip(matrix.indices[a:b].tolist(), matrix.data[a:b].tolist(), strict=True))
        for a, b in ends
    ]


def assert_hashed_as(table, rows, features, dim=2**30):
    expected = [list(hashed_row(row, features, dim).items()) for row in rows]
    assert rows_of(features.transform(table, dim)) == expected


def median_and_reach(targets):
    """Of the last whole block of 64, or of all until there is one."""
    block = targets[: len(targets) // 64 * 64][-64:] or targets
    changes = sorted(abs(b - a) for a, b in itertools.pairwise(block) if a != b) or [0]
    return sorted(block)[len(block) // 2], 32 * changes[len(changes) // 4]


def adjusted(labels, weights, classes=None, poisson=False, robust=False):
    """Yields what a table model gives its learner for each row: constants, a label and a weight."""
    seen, given, guarded, learned = [], [], [], []
    first = 9 if robust else 3
    counts = np.full(classes or 0, 0.5)
    constants = np.zeros(classes if classes and classes > 2 else 1)
    for y, weight in zip(labels, weights, strict=True):
        before = constants
        if weight:
            given.append(weight)
            weight = weight / np.mean(given)
        if weight and classes:
            counts[y] += weight
            constants = np.log(counts) - np.log(counts).mean()
            constants = np.diff(constants) if classes == 2 else constants
        elif weight:
            seen = sorted([*seen, y])
            if len(seen) >= 3 and not 2 * seen[1] - seen[-2] <= y <= 2 * seen[-2] - seen[1]:
                y = np.clip(y, seen[1], seen[-2])
            guarded.append(y)
            median, reach = median_and_reach(guarded)
            held = np.clip(y, median - reach, median + reach) if robust else y
            if robust and len(seen) <= first:
                learned, held = [], median
            learned = [*([] if len(seen) == first else learned), (held, weight)]
            mean = np.average([v for v, _ in learned], weights=[w for _, w in learned])
            constants = np.array([np.log(mean or 0.5 / len(seen)) if poisson else mean])
            weight *= len(seen) > first
        yield before, y, weight


def softmax_slopes(margins, label):
    return logsumexp(margins) - margins[label], softmax(margins) - np.eye(len(margins))[label]


def normalized_softmax(rows, labels, weights, classes, alpha=1.0, rate_decay=1.0):
    """Yields each round's margins, and its loss before the weight."""
    peak = np.zeros(rows.shape[1])
    w, root = np.zeros((2, classes, rows.shape[1]))
    for row, (constants, label, weight) in zip(
        rows, adjusted(labels, weights, classes), strict=True
    ):
        used = row != 0
        top = np.maximum(peak, np.abs(row))[used]
        b, shrink = row[used] / top, peak[used] / top
        margins = w[:, used] @ b + constants
        loss, slopes = softmax_slopes(margins, label)
        yield margins, loss
        if weight == 0:
            continue
        fresh = (b @ b) * (1 - shrink**2 + np.outer(weight * slopes, b) ** 2)
        decayed = np.maximum(rate_decay * root[:, used], np.minimum(root[:, used], 1))
        root[:, used] = np.sqrt((shrink * decayed) ** 2 + fresh)
        steps, chances = alpha * weight * b / root[:, used], softmax(margins)
        w[:, used] -= slopes[:, None] * steps / (1 + np.max(chances * (1 - chances) * (steps @ b)))
        peak[used] = top


def proximal_softmax(rows, labels, weights, classes, **settings):
    """One learner of dimension classes * dim, on the gradients."""
    learner = ftrl.FTRLProximal(classes * rows.shape[1], **settings)
    for row, (constants, label, weight) in zip(
        rows, adjusted(labels, weights, classes), strict=True
    ):
        margins = learner.action.reshape(classes, -1) @ row + constants
        loss, slopes = softmax_slopes(margins, label)
        yield margins, loss
        learner.update(weight * np.outer(slopes, row).ravel())


FLAT = ftrl.Features(categorical=["hour"], crosses=[("town", "hour"), ("temp", "town", "wet")])
START = datetime.datetime(2023, 12, 25)
RICH = ftrl.Features(
    categorical=["hour"], text=["note"], crosses=[("tags", "town"), ("note", "wet")], seed=5
)


def some_rows(rng, count, rich=False):
    towns = [
        "Ely",
        "Rye",
        "",
        "Zürich",
        "12",
        "Stoke-on-Trent",
        "Llanfairpwllgwyngyllgogerychwyrndrobwll",
    ]
    rows = []
    for _ in range(count):
        row = {
            "town": towns[rng.integers(len(towns))],
            "hour": int(rng.integers(-2, 24)),
            "temp": round(float(rng.normal(10, 10)), int(rng.integers(2))),
            "wet": bool(rng.integers(2)),
            "count": int(rng.integers(5)),
        }
        if rich:
            row["tags"] = rng.choice(["a", "b", "c"], rng.integers(4)).tolist()
            row["note"] = " ".join(rng.choice(["Late", "again,", "é", "x_1"], rng.integers(6)))
        rows.append({name: None if rng.random() < 0.1 else value for name, value in row.items()})
    return rows


def with_times(rng, rows):
    """Adds a timestamp, a whole number that may be an id, and a column that starts late."""
    minutes = rng.integers(10**6, size=len(rows)).tolist()
    return [
        row
        | {
            "at": START + datetime.timedelta(minutes=minute) if minute % 11 else None,
            "shop": 1000 + minute % 17 + t // 100,
            "late": None if t < 70 or minute % 3 else minute % 7 - 0.5,
            "rare": "yes" if t > 5 and minute % 40 == 0 else None,
            "flag": minute % 9 == 0,
            "zeros": float(minute % 13 == 0) * minute,
        }
        for t, (row, minute) in enumerate(zip(rows, minutes, strict=True))
    ]


def labels_for(rows, classes=2):
    return [((row["hour"] or 0) // 6 + (row["town"] == "Ely")) % classes for row in rows]
