"""The benchmark report, made from small runs written here."""

import json
from pathlib import Path

from helpers import succeeds

REPORT = Path(__file__).parent.parent / "bench/report.py"


def write_run(path, speed, name="step", cpu="A CPU"):
    targets = [
        {"name": "easy", "value": 2.0, "goal": False, "least": 1.5},
        {"name": "hard", "value": 2.0, "goal": False, "most": 1.5},
        {"name": "uninstalled", "value": None, "goal": False, "least": 1},
    ]
    info = {"section": "One call", "case": name, "targets": targets, "figures": {}}
    info["rounds_per_second"] = {"ftrl": speed, "peer": 1e6}
    machine = {"machine": "x86_64", "cpu": {"brand_raw": cpu, "count": 2}, "ftrl": {}}
    run = {"machine_info": machine, "datetime": "2026-01-01", "benchmarks": [{"extra_info": info}]}
    path.write_text(json.dumps(run))
    return path


def test_targets_are_marked_and_text_stays_text(tmp_path):
    run = write_run(tmp_path / "run.json", 2e6, name="<script>a", cpu="<img src=x>")
    printed = succeeds(REPORT, run, tmp_path / "page.html")
    assert "1 met, 1 missed, 1 with the peer absent" in printed
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;a" in page
    assert "<script" not in page
    assert "<img" not in page


def test_a_fall_shows_and_noise_does_not(tmp_path):
    earlier, page = write_run(tmp_path / "earlier.json", 2e6), tmp_path / "page.html"
    slower, noisy = write_run(tmp_path / "a.json", 1e6), write_run(tmp_path / "b.json", 1.9e6)
    assert "fell 50%: One call, step" in succeeds(REPORT, slower, page, "--against", earlier)
    assert "-50%, fell" in page.read_text(encoding="utf-8")
    assert "fell " not in succeeds(REPORT, noisy, page, "--against", earlier)
