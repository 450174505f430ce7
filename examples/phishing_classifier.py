"""Progressive validation: each row is scored before it is learned. l1 trades loss for sparsity."""

import numpy as np
from river.datasets import Phishing
from sklearn.feature_extraction import FeatureHasher

import ftrl

pages, labels = zip(*Phishing(), strict=True)
# Every value of a field is a feature, and so is every pair of them.
fields = [[f"{name}={value}" for name, value in page.items()] for page in pages]
tokens = ([f"{a}&{b}" for a in page for b in page if a <= b] for page in fields)
rows = FeatureHasher(2**20, input_type="string").transform(tokens)

for l1 in (0, 0.5, 2, 5):
    model = ftrl.FTRLProximal(2**20, alpha=0.2, l1=l1, fit_intercept=True)
    trace = model.learn(rows, labels, loss="logistic")
    assert trace.predictions is not None
    accuracy = np.mean((trace.predictions > 0) == labels)
    print(
        f"l1 = {l1:<3} log loss {trace.losses.mean():.3f}, accuracy {accuracy:.1%}, "
        f"{len(model.nonzero()[0])} weights"
    )
