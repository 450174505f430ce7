"""The benchmark report and the performance page, made from small runs written here."""

import json
from pathlib import Path

from helpers import succeeds

ROOT = Path(__file__).parent.parent
REPORT, PAGE = ROOT / "bench/report.py", ROOT / "bench/page.py"
DASH = "\N{EN DASH}"


def case(section, row, *measures, speed=1e6, **label):
    return {
        "label": {"section": section, "row": row, **label},
        "rounds_per_second": {"ftrl": speed, "floor": 1e6},
        "measures": measures,
    }


def write_cases(path, cases, cpu="A CPU", mode="full"):
    facts = {"Instruction set": "avx2", "Mode": mode, "numpy": "2.0"}
    machine = {"machine": "x86_64", "cpu": {"brand_raw": cpu, "count": 2}, "ftrl": facts}
    run = {"machine_info": machine, "datetime": "2026-01-01"}
    path.write_text(json.dumps(run | {"benchmarks": [{"extra_info": info} for info in cases]}))
    return path


def write_run(path, speed, name="step", cpu="A CPU"):
    measures = [
        {"name": "easy", "value": 2.0, "least": 1.5},
        {"name": "hard", "value": 2.0, "most": 1.5, "headline": name},
        {"name": "uninstalled", "value": None, "least": 1},
        {"name": "a figure", "value": 7.0},
    ]
    return write_cases(path, [case("One call", name, *measures, speed=speed)], cpu)


def test_targets_are_marked_and_text_stays_text(tmp_path):
    run = write_run(tmp_path / "run.json", 2e6, name="<script>a", cpu="<img src=x>")
    printed = succeeds(REPORT, run, tmp_path / "page.html")
    assert "1 met, 1 missed, 1 with the peer absent" in printed
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;a" in page
    assert "<script" not in page
    assert "<img" not in page
    assert page.index('<span class="missed">2.00</span>') < page.index("Targets:")


def test_a_fall_shows_and_noise_does_not(tmp_path):
    earlier, page = write_run(tmp_path / "earlier.json", 2e6), tmp_path / "page.html"
    slower, noisy = write_run(tmp_path / "a.json", 1e6), write_run(tmp_path / "b.json", 1.9e6)
    assert "fell 50%: One call, step" in succeeds(REPORT, slower, page, "--against", earlier)
    assert "-50%, fell" in page.read_text(encoding="utf-8")
    assert "fell " not in succeeds(REPORT, noisy, page, "--against", earlier)
