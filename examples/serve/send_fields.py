"""Train in Python, and score raw fields in C++: python send_fields.py PATH/TO/serve_fields"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import ftrl

rng = np.random.default_rng(0)
origins, hours, temps = (
    rng.choice(["EWR", "JFK", "LGA"], 2000),
    rng.integers(5, 23, 2000),
    rng.normal(55, 15, 2000),
)
rows = [
    {"origin": origin, "hour": hour, "temp": temp, "remark": f"Gate {hour % 4}, de-icing"}
    for origin, hour, temp in zip(origins, hours, temps, strict=True)
]
for row in rows[::3]:
    row.update(temp=None, holiday=True)
features = ftrl.Features(categorical=["hour"], text=["remark"], crosses=[("origin", "hour")])
model = ftrl.TableClassifier(features)
model.learn(rows, (hours > 16) | (temps < 35))


def field(name: str, value: object) -> str:
    return f"{name}={int(value) if isinstance(value, bool) else '' if value is None else value}"


with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "late.ftrl")
    model.snapshot().save(path)
    lines = "".join("\t".join(field(*item) for item in row.items()) + "\n" for row in rows)
    served = subprocess.check_output([sys.argv[1], path], input=lines, text=True)

assert np.array_equal(np.array(served.split(), float), model.predict_proba(rows)[:, 1])
print(f"C++ scored {len(rows)} raw requests, and agrees with Python bit for bit")
