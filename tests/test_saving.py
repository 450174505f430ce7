"""Checkpoints and pickles: exact, small, atomic, and safe to load."""

import copy
import json
import os
import pickle
import signal
import struct
import zlib
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest
from catalogue import PLAYERS, every_pair
from helpers import close, python, state
from saved import forecast_samples, other_samples, samples, table_samples

import ftrl

on_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX's links, owners and limits")
VERSIONS = sorted((Path(__file__).parent / "saved").glob("v*"))
UNCHANGED = json.loads((VERSIONS[1] / "unchanged.json").read_text())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.ftrl"


@pytest.fixture
def small_file(path):
    learner = ftrl.FTRL(2, ftrl.Box(-1, [1, 2]))
    learner.step([1, 2])
    learner.save(path)
    return path.read_bytes()


@pytest.mark.parametrize("case", every_pair(PLAYERS), ids=str)
def test_resuming_after_every_round_is_the_unbroken_run(case, rng, path):
    options = {"average": True} if case.kind is ftrl.FTRL else {}
    unbroken, resumed = case.make(5, **options), case.make(5, **options)
    for t in range(20):
        original, before = resumed, state(resumed)
        if t % 9 == 4 and not case.has_callback:
            resumed.save(path)
            resumed = ftrl.load(path)
        else:
            resumed = (
                pickle.loads(pickle.dumps(resumed, t % 6)) if t % 2 else copy.deepcopy(resumed)
            )
        g = rng.normal(size=5)
        for learner in (unbroken, resumed):
            learner.update(g[:2], indices=[t % 5, 1]) if t % 3 else learner.update(g)
        assert state(resumed) == state(unbroken)
        assert state(original) == before
    assert repr(resumed).split("0x")[0] == repr(unbroken).split("0x")[0]
    if options:
        assert np.array_equal(resumed.average_action(), unbroken.average_action())


def test_state_behind_weights_of_zero_is_kept(path):
    model = ftrl.FTRLProximal(2, l1=3)
    model.update([2, 0])
    assert not model.action.any()
    model.save(str(path))
    assert ftrl.load(path).step([2, 0])[0] == model.step([2, 0])[0] != 0


def test_callables_pickle_as_far_as_they_can_and_are_not_saved(path):
    holders = [
        samples.version_1()["callables"],
        ftrl.OGD(1, ftrl.Ball(), eta=ftrl.Rates(lambda t: 1)),
    ]
    for learner in [*holders, ftrl.ExactFTRL(1, eta=1)]:
        with pytest.raises(ValueError, match=r"callable.*pickle"):
            learner.save(path)
    assert not path.exists()
    with pytest.raises((pickle.PicklingError, AttributeError), match="lambda"):
        pickle.dumps(holders[1])
    path.write_bytes(holders[1].__reduce__()[2][0])
    with pytest.raises(ValueError, match="needs a function"):
        ftrl.load(path)


class Named(ftrl.FTRL):
    def __init__(self, name):
        super().__init__(3, ftrl.Ball())
        self.name = name


def test_a_subclass_crosses_to_a_spawned_process():
    learner = Named("mine")
    learner.run(samples.ROWS)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        returned = pool.submit(copy.copy, learner).result()
    assert (type(returned), returned.name, state(returned)) == (Named, "mine", state(learner))


@pytest.mark.parametrize(
    "make",
    [
        ftrl.FTRLProximal,
        lambda d: ftrl.FTRL(d, ftrl.Box(1, 2), eta=ftrl.AdaGrad()),
        lambda d: ftrl.OGD(d, ftrl.Box(1, 2)),
    ],
)
def test_size_follows_the_columns_touched(make, path):
    learner = make(2**24)
    learner.update([-1, -2], indices=[5, 2**24 - 1])
    learner.save(path)
    assert max(path.stat().st_size, len(pickle.dumps(learner))) < 1000
    assert np.array_equal(ftrl.load(path).action, learner.action)


@on_posix
@pytest.mark.parametrize("killed", [False, True])
def test_a_save_that_fails_or_is_killed_leaves_the_old_file(killed, small_file, path):
    """The kernel stops the write at 4 kB: with an error, or by default with a fatal signal."""
    script = f"""if True:
        import resource, signal, ftrl
        learner = ftrl.FTRL(10_000)
        learner.update(range(10_000))
        signal.signal(signal.SIGXFSZ, signal.{"SIG_DFL" if killed else "SIG_IGN"})
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        learner.save({str(path)!r})"""
    result = python("-c", script)
    assert path.read_bytes() == small_file
    others = [other.stat().st_size for other in path.parent.iterdir() if other != path]
    if killed:
        assert (result.returncode, others) == (-signal.SIGXFSZ, [4096])
    else:
        assert ("OSError: [Errno 27]" in result.stderr, others) == (True, [])


@on_posix
def test_saving_keeps_links_and_permissions(small_file, path):
    link = path.with_name("läuft.ftrl")
    link.symlink_to(path)
    path.chmod(0o600)
    ftrl.FTRL(7).save(link)
    assert (link.is_symlink(), path.stat().st_mode & 0o777, ftrl.load(path).dim) == (True, 0o600, 7)


@on_posix
def test_a_dangling_link_is_followed(path):
    (path.parent / "deep").mkdir()
    (path.parent / "deep" / "link").symlink_to("../target")
    path.symlink_to("deep/link")
    ftrl.FTRL(7).save(path)
    assert (path.is_symlink(), ftrl.load(path.with_name("target")).dim) == (True, 7)
    path.with_name("loop").symlink_to("loop")
    with pytest.raises(OSError, match="symbolic links"):
        ftrl.FTRL(7).save(path.with_name("loop"))


@on_posix
def test_saving_keeps_the_owner_and_group(small_file, path):
    groups = [1234] if os.getuid() == 0 else set(os.getgroups()) - {path.stat().st_gid}
    if not groups:
        pytest.skip("this user has no second group")
    owners = os.getuid() or 1234, min(groups)
    os.chown(path, *owners)
    ftrl.FTRL(7).save(path)
    assert (path.stat().st_uid, path.stat().st_gid) == owners


def test_a_path_need_not_be_ascii(tmp_path):
    file = tmp_path / "данные 模型 🙂.ftrl"
    with pytest.raises(FileNotFoundError) as missing:
        ftrl.load(file)
    assert missing.value.filename == str(file)
    for dim in (3, 4):
        ftrl.FTRL(dim).save(file)
    assert (list(tmp_path.iterdir()), ftrl.load(file).dim) == ([file], 4)


def test_file_errors_are_os_errors(path):
    for call in (ftrl.load, ftrl.FTRL(1).save):
        with pytest.raises(FileNotFoundError, match="missing"):
            call(path / "missing")
        with pytest.raises(IsADirectoryError):
            call(path.parent)
        with pytest.raises(TypeError, match="PathLike"):
            call(3)
        with pytest.raises(ValueError, match=r"NUL|null"):
            call(f"{path}\0b")
    assert not path.exists()


def refused(path, content, words):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=words):
        ftrl.load(path)


def test_every_truncation_is_named(small_file, path):
    for size in range(len(small_file)):
        refused(path, small_file[:size], "truncated")
    refused(path, small_file + b"\n", "altered")


def test_every_change_of_one_byte_is_named(small_file, path):
    with path.open("r+b", buffering=0) as file:
        for at, byte in enumerate(small_file):
            for value in [*(byte ^ 1 << bit for bit in range(8)), byte ^ 255, byte]:
                file.seek(at)
                file.write(bytes([value]))
                if value != byte:
                    with pytest.raises(ValueError, match="not an ftrl" if at < 8 else "altered"):
                        ftrl.load(path)


def enveloped(version, payload, length=None):
    header = b"\x89FTRL\r\n\x1a" + struct.pack("<IQ", version, length or len(payload))
    return b"".join(part + struct.pack("<I", zlib.crc32(part)) for part in (header, payload))


def test_foreign_newer_and_boastful_files(small_file, path):
    payload = small_file[24:-4]
    assert enveloped(3, payload) == small_file
    refused(path, pickle.dumps(ftrl.FTRL(1)), "not an ftrl checkpoint")
    refused(path, enveloped(4, payload), "newer format version 4")
    refused(path, enveloped(3, payload, 2**60), "truncated")
    refused(path, enveloped(3, payload[:-1]), "corrupt")
    refused(path, enveloped(1, struct.pack("<BIBBQ", 0, 2, 1, 2, 2**40)), "corrupt")


def option(name, value):
    return bytes([len(name)]) + name.encode() + struct.pack("<Q", len(value)) + value


def payload_of(model, path):
    model.save(path)
    return path.read_bytes()[24:-4]


@pytest.mark.parametrize(
    ("model", "name", "value", "without"),
    [
        (ftrl.FTRLProximal(2, l1=0.5), "l1", struct.pack("<d", 0.5), ftrl.FTRLProximal(2)),
        (
            ftrl.TableRegressor(ftrl.Features(ngrams=3)),
            "ngrams",
            struct.pack("<q", 3),
            ftrl.TableRegressor(),
        ),
        (ftrl.Mixture(2, loss="absolute"), "loss", b"\1\0", ftrl.Mixture(2)),
        (
            ftrl.Panel(ftrl.QuantileTracker(0.5, start=2)),
            "start",
            struct.pack("<d", 2),
            ftrl.Panel(ftrl.QuantileTracker(0.5)),
        ),
    ],
)
def test_options_can_grow_within_a_version(model, name, value, without, path):
    payload, saved = payload_of(model, path), option(name, value)
    assert payload.count(saved) == 1
    path.write_bytes(enveloped(3, payload.replace(saved, b"")))
    assert repr(ftrl.load(path)) == repr(without) != repr(model)
    later = payload.replace(saved, option("later", b"12345") + saved)
    refused(path, enveloped(3, later), "newer release: it has an option")


def test_what_a_later_release_adds_is_called_newer(path):
    payload = payload_of(ftrl.FTRL(1, ftrl.Ball()), path)
    reals = payload[:5] + option("domain", b"\0" + option("later", b"") + b"\0") + b"\0"
    refused(path, enveloped(3, reals), "newer release: it has an option")
    refused(path, enveloped(3, b"\xf0" + payload[1:]), "newer release: it has a learner")
    unknown = payload[:5] + option("domain", b"\x63\0") + b"\0"
    refused(path, enveloped(2, b"\xf0" + payload[1:]), "corrupt")
    refused(path, enveloped(3, unknown), "newer release: it has a domain")


def unpickled(folder, name):
    """A sample, and its twin from NumPy 2 where there is one and this NumPy can read it."""
    twins = [] if np.__version__.startswith("1.") else folder.glob(f"{name}.numpy2.pickle")
    return [pickle.loads(path.read_bytes()) for path in [folder / f"{name}.pickle", *twins]]


def is_tuning(model):
    return "tiles" in getattr(getattr(model, "model_", model), "settings", ())


def reopened(file):
    """A sample, and its copy by way of the newest format. That format's bytes never change."""
    model = ftrl.load(file)
    if file.read_bytes()[8] == len(VERSIONS):
        assert model.__reduce__()[2][0] == file.read_bytes()
    return [model, copy.copy(model)]


@pytest.mark.every_isa
@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_samples_of_every_version_load_and_go_on(folder):
    fresh = samples.LEARNERS[folder.name]()
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        loaded = unpickled(folder, name)
        if name != "callables":
            loaded += reopened(folder / f"{name}.ftrl")
            assert {repr(x).split("rounds")[0] for x in loaded} == {
                repr(fresh[name]).split("rounds")[0]
            }
        if (folder.name, name) == ("v2", "capped"):  # that release's bound counted each row's mean
            rows = samples.ROWS[5:]
            saved = np.linalg.norm(rows, axis=1) - np.sqrt(3) * rows.std(axis=1)
            expected[-1] -= np.sqrt(2 * 0.4) * saved.sum()
        for learner in loaded:
            if folder.name == "v2" and name in UNCHANGED:
                close(samples.go_on(learner, "squared"), UNCHANGED[name])
            else:
                close(samples.go_on(learner), expected)


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
def test_pickles_of_other_classes():
    for others in unpickled(VERSIONS[0], "others"):
        close(others["exact"].step(lambda x: (x[0], [1, 0, 0])), [-0.5, 0, 0], 1e-7)
        close(others["trace"].actions, ftrl.FTRL(3).run(samples.ROWS, actions=True).actions)
        for old in (others["classifier"], others["regressor"]):
            new = type(old)(loss=old.loss, n_passes=2, scale=False, shuffle=False)
            new.fit(samples.ROWS, samples.LABELS)
            close(old.partial_fit(samples.ROWS, samples.LABELS).coef_, new.coef_)


@pytest.mark.every_isa
@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
@pytest.mark.parametrize("version", VERSIONS[1:], ids=lambda folder: folder.name)
@pytest.mark.parametrize(
    ("kind", "module"),
    [("tables", table_samples), ("forecasts", forecast_samples), ("others", other_samples)],
)
def test_samples_of_the_other_models_load_and_go_on(version, kind, module):
    folder, fresh = version / kind, module.models()
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        # A new table model has a constant, which those of version 2 lack.
        is_new_kind = kind == "tables" or name.endswith("_table") or f"{kind}/{name}" in UNCHANGED
        is_comparable = version == VERSIONS[-1] or not is_new_kind
        if name == "no_classes" and version.name == "v2":  # it has learned nothing, so it gets one
            expected = module.go_on(copy.deepcopy(fresh[name]))
        loaded = [fresh[name]] * is_comparable + unpickled(folder, name)
        if hasattr(fresh[name], "save"):
            loaded += reopened(folder / f"{name}.ftrl")
        for model in loaded:
            if version.name == "v2" and f"{kind}/{name}" in UNCHANGED:
                close(module.go_on(model, learns=False), UNCHANGED[f"{kind}/{name}"])
            else:  # float32 rounds differently on each instruction set
                is_new = model is fresh[name]
                trained = fresh.get(name.removesuffix("_snapshot")) if is_new else model
                close(module.go_on(model), expected, 1e-5 if is_tuning(trained) else 1e-11)


@pytest.mark.parametrize("version", VERSIONS[1:], ids=lambda folder: folder.name)
def test_pickles_of_a_subclass_and_of_parts(version):
    (noted,) = unpickled(version / "others", "blank")
    assert (type(noted), noted.note) == (other_samples.Noted, "MINE")
    assert unpickled(version / "others", "parts") == [other_samples.values()["parts"]]


def test_old_pickles_of_subclasses_of_parts():
    ((interval, words),) = unpickled(VERSIONS[1] / "others", "rebuilt")
    assert (type(interval), interval.half_width) == (other_samples.Interval, 2)
    assert (interval, interval.project([5])) == (ftrl.Box(-2, 2), [2])
    assert (type(words), words.text, words.ngrams) == (other_samples.Words, ("note",), 1)
    assert (ftrl.FTL(1, interval).domain, ftrl.TableClassifier(words).features) == (interval, words)
