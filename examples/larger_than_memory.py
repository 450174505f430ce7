"""Feed a stream in chunks. Memory holds one chunk, and the cuts do not change a bit of the model.

The chunks come from a file here; a database cursor or a queue would do as well.
"""

import tempfile
from pathlib import Path

import pandas as pd
from river.datasets import Phishing

import ftrl


def train(path: Path, chunk_rows: int) -> ftrl.FTRLProximal:
    model = ftrl.FTRLProximal(9, alpha=0.5, fit_intercept=True)
    for chunk in pd.read_csv(path, chunksize=chunk_rows):
        model.learn(chunk.drop(columns="label"), chunk["label"], loss="logistic")
    return model


with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "pages.csv")
    pd.DataFrame({**page, "label": label} for page, label in Phishing()).to_csv(path, index=False)
    in_chunks, at_once = train(path, 100), train(path, 10**6)

assert (in_chunks.action == at_once.action).all()
print(f"{in_chunks.rounds} rows, log loss {in_chunks.cumulative_loss / in_chunks.rounds:.4f}")
