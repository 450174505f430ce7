"""Learn from Parquet files that need not fit in memory, which holds one batch of them at a time."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import ftrl


def write_day(path: Path, rng: np.random.Generator, rows: int = 50_000) -> None:
    site, hour = rng.integers(500, size=rows), rng.integers(24, size=rows)
    clicked = rng.random(rows) < np.where((site + hour) % 7 == 0, 0.6, 0.05)
    pq.write_table(
        pa.table({"site": [f"site-{s}" for s in site], "hour": hour, "clicked": clicked}), path
    )


model = ftrl.TableClassifier(ftrl.Features(categorical=["hour"], crosses=[("site", "hour")]))
with tempfile.TemporaryDirectory() as folder:
    for day in range(4):
        write_day(Path(folder, f"day-{day}.parquet"), np.random.default_rng(day))

    # A call for each file keeps the Trace small too, and the cuts change no bit of the model.
    for path in sorted(Path(folder).glob("*.parquet")):
        with pq.ParquetFile(path, pre_buffer=False) as file:
            batches = pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches(8192))
            trace = model.learn(batches, "clicked", threads=2)
        print(f"{path.name}: log loss {trace.losses.mean():.3f}, {model.rounds:,} rows so far")
