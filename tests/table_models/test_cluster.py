"""Table models on Dask, with Parquet files and two worker processes."""

import os
import signal

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import ftrl
from ftrl._tables import partitions
from table_models.shards import KINDS, answers, pieces, sales, saved, trained_copies

SMALL = {"slots": 2**12}


@pytest.fixture(autouse=True)
def synchronous():
    with dask.config.set(scheduler="sync"):
        yield


def files(folder, parts):
    for number, part in enumerate(parts):
        part.to_parquet(folder / f"{number:02}.parquet")
    return dd.read_parquet(folder)


def lazy(parts):
    return dd.from_map(
        lambda number: parts[number], range(len(parts)), meta=parts[0], enforce_metadata=False
    )


def trained(kind, frame, y="y", **arguments):
    model = KINDS[kind](**SMALL)
    losses = ftrl.distributed.learn(model, frame, y, **{"merges": 3} | arguments)
    return saved(model), losses.tobytes()


@pytest.mark.parametrize("kind", KINDS)
def test_it_equals_merging_by_hand(kind, tmp_path):
    parts, model = pieces(sales(kind, 2700), 9), KINDS[kind](**SMALL)
    losses = []
    for stage in (parts[:1], parts[1:3], parts[3:6], parts[6:]):
        before, copies = model.cumulative_loss, trained_copies(model, stage)
        losses += [(one.cumulative_loss - before) / 300 for one in copies]
        model.merge(copies)
    state, found = trained(kind, files(tmp_path, parts))
    assert state == saved(model)
    np.testing.assert_allclose(np.frombuffer(found), losses, 1e-9)


@pytest.mark.parametrize("count", [1, 5])
def test_with_a_merge_for_each_partition_it_is_one_stream(count):
    rows, model = sales("squared", 900), ftrl.TableRegressor(**SMALL)
    model.learn(rows, "y")
    assert trained("squared", dd.from_pandas(rows, count), merges=10**12)[0] == saved(model)


def test_a_series_and_a_choice_of_columns_keep_the_partitions(tmp_path):
    rows = sales("binary", 1200).assign(w=np.arange(1200) % 3)
    frame = files(tmp_path, pieces(rows.assign(unwanted=1.5), 8))[list(rows)]
    expected = trained("binary", frame, sample_weight="w")
    assert len(np.frombuffer(expected[1])) == 8
    assert trained("binary", frame, frame.y, sample_weight=frame.w) == expected
    assert (
        trained("binary", frame.drop(columns=["y", "w"]), frame.y, sample_weight=frame.w)
        == expected
    )


def test_a_series_is_never_paired_by_its_index(tmp_path):
    parts = [part.reset_index(drop=True) for part in pieces(sales("binary", 800), 8)]
    frame, labels = files(tmp_path, parts), lazy([part.y for part in parts])
    assert trained("binary", frame.drop(columns="y"), labels) == trained("binary", frame)
    with pytest.raises(ValueError, match="y has 8 partitions, but the frame has 4"):
        trained("binary", frame.repartition(npartitions=4), frame.y)
    with pytest.raises(ValueError, match=r"partition 0: y has another index"):
        trained("binary", frame[frame.price > 1], frame.y)


@pytest.mark.parametrize("empty", [[0], [3], [0, 1, 2], range(7)], ids=str)
def test_empty_partitions(empty, tmp_path):
    parts = [
        part[: 0 if k in empty else None] for k, part in enumerate(pieces(sales("binary", 700), 7))
    ]
    model = ftrl.TableClassifier()
    losses = ftrl.distributed.learn(model, files(tmp_path, parts), "y", merges=2)
    assert np.flatnonzero(np.isnan(losses)).tolist() == list(empty)
    assert model.rounds == 100 * (7 - len(empty))


def test_a_column_that_one_partition_has():
    parts = [part.assign(coupon=np.nan) for part in pieces(sales("binary", 4000), 5)]
    parts[3]["coupon"] = np.where(parts[3].y, 5.0, 1.0)
    model = ftrl.TableClassifier()
    ftrl.distributed.learn(model, lazy(parts), "y", merges=1)
    low, high = (model.predict_proba(parts[0].assign(coupon=x))[:, 1].mean() for x in (1.0, 5.0))
    assert high > low + 0.5


def test_a_class_that_one_partition_has():
    parts = pieces(sales("softmax", 500), 5)
    parts[3] = parts[3].assign(y="d")
    with pytest.raises(
        ValueError, match=r"partition 3: y: row 0 has .*'d'.* give them all in classes"
    ):
        ftrl.distributed.learn(ftrl.TableClassifier(), lazy(parts), "y", merges=1)
    model = ftrl.TableClassifier(classes=list("abcd"))
    ftrl.distributed.learn(model, lazy(parts), "y", merges=1)
    own, other = (model.predict_proba(parts[k])[:, 3].mean() for k in (3, 1))
    assert own > 2 * other


def test_each_partition_is_read_once_even_if_stages_share_it():
    parts, reads = pieces(sales("binary", 900), 3), []
    frame = dd.from_map(lambda k: (reads.append(k), parts[k])[1], range(3), meta=parts[0])
    trained("binary", frame.drop(columns="y"), frame.y)
    assert sorted(reads) == [0, 1, 2]
    for given in (
        frame,
        frame.repartition(npartitions=11),
        frame.shuffle("shop", shuffle_method="tasks"),
    ):
        reads.clear()
        trained("binary", given)
        assert sorted(reads) == [0, 1, 2]


def test_only_the_slots_that_were_touched_travel():
    model = ftrl.TableClassifier()
    model.learn({"id": np.arange(50_000).astype(str)}, np.arange(50_000) % 2)
    start = partitions._Packed(model)
    changes, _ = partitions._learn_part(
        start, {"id": ["7", "new"], "y": [0, 1]}, 0, {"y": "y"}, True
    )
    assert (
        changes.form[1].nbytes + len(saved(changes.form[0])) < 2000 < 10**6 < start.form[1].nbytes
    )


def test_bad_arguments():
    rows = sales("binary", 10)
    usual = {"model": ftrl.TableClassifier(), "frame": dd.from_pandas(rows, 2), "y": "y"}
    for kind, message, arguments in [
        (TypeError, "Dask DataFrame", {"frame": rows}),
        (TypeError, "Dask Series", {"y": rows.y}),
        (TypeError, "Dask Series", {"y": None}),
        (ValueError, "'w', which the frame lacks", {"sample_weight": "w"}),
        (ValueError, "merges must be at least 1", {"merges": 0}),
        (TypeError, "merges must be an integer", {"merges": 2.5}),
        (TypeError, "TableClassifier", {"model": ftrl.FTRL(2)}),
        (ValueError, "self-tuning", {"model": ftrl.TableClassifier(learner=ftrl.FTRLProximal(8))}),
    ]:
        with pytest.raises(kind, match=message):
            ftrl.distributed.learn(**usual | arguments)
    with pytest.raises(TypeError, match="table model"):
        ftrl.distributed.predict(ftrl.FTRL(2), usual["frame"])


@pytest.mark.parametrize("kind", KINDS)
def test_predictions_are_lazy_and_from_a_snapshot(kind):
    rows, model = sales(kind, 300).set_index(np.arange(300) * 2), KINDS[kind]()
    model.learn(rows, "y")
    expected, result = (
        answers(model, rows),
        ftrl.distributed.predict(model, dd.from_pandas(rows, 4)),
    )
    model.reset()
    found = result.compute()
    assert np.array_equal(found, expected)
    assert found.index.equals(rows.index)
    names = {"binary": [False, True], "softmax": ["c", "a", "b"], "quantiles": [0.1, 0.5, 0.9]}
    assert list(getattr(found, "columns", [])) == names.get(kind, [])
    assert result.npartitions == 4


class TestOnTwoWorkerProcesses:
    @pytest.fixture(scope="class")
    @staticmethod
    def client():
        cluster = LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        )
        with cluster, Client(cluster, set_as_default=False) as client:
            yield client

    @pytest.mark.parametrize("kind", ["softmax", "quantiles"])
    def test_every_scheduler_gives_the_same_bits(self, client, kind, tmp_path, capsys):
        rows = sales(kind, 3000)
        frame = files(tmp_path, pieces(rows, 10))
        expected, model = trained(kind, frame), KINDS[kind]()
        model.learn(rows, "y")
        for scheduler in ("threads", client):
            with dask.config.set(scheduler=scheduler):
                assert trained(kind, frame, progress=True) == expected
                assert "10/10" in capsys.readouterr().err
                assert trained(kind, frame.persist()) == expected
                found = ftrl.distributed.predict(model.snapshot(), frame).compute()
            assert np.array_equal(found, answers(model, rows))

    def test_a_bad_row_is_named_and_nothing_changes(self, client, tmp_path):
        parts, model = pieces(sales("binary", 900), 9), ftrl.TableClassifier()
        model.learn(parts[0], "y")
        parts[7] = parts[7].assign(price=np.where(np.arange(100) == 42, np.inf, 1))
        before, frame = saved(model), files(tmp_path, parts)
        with dask.config.set(scheduler=client):
            for call in (
                lambda: ftrl.distributed.learn(model, frame, "y", merges=2),
                ftrl.distributed.predict(model, frame).compute,
            ):
                with pytest.raises(ValueError, match=r"partition 7: .*'price'.*row 42"):
                    call()
        assert saved(model) == before

    @pytest.mark.parametrize("deaths", [(), (8,)], ids=str)
    def test_rows_stay_on_the_workers_and_one_may_die(self, client, deaths, tmp_path):
        (tmp_path / "rows").mkdir()
        frame, client_pid = (
            files(tmp_path / "rows", pieces(sales("squared", 3000), 10)),
            os.getpid(),
        )

        class WorkerOnly(pd.DataFrame):
            def __setstate__(self, state):
                assert os.getpid() != client_pid
                super().__setstate__(state)

        def read(part, partition_info):
            log = tmp_path / str(partition_info["number"])
            with log.open("a") as file:
                file.write("x")
            if partition_info["number"] in deaths and log.read_text() == "x":
                os.kill(os.getpid(), signal.SIGKILL)
            return WorkerOnly(part)

        expected = trained("squared", frame)
        with dask.config.set(scheduler=client):
            watched = frame.map_partitions(read, meta=frame._meta, enforce_metadata=False)
            assert trained("squared", watched) == expected
        again = {k for k in range(10) if (tmp_path / str(k)).read_text() != "x"}
        assert again >= set(deaths) if deaths else not again
