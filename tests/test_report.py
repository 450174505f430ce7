"""The benchmark report and the performance page, made from small runs written here."""

import json
import re
from pathlib import Path

import pytest
from helpers import python, succeeds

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


def page_cases():
    def stream(dim, variant, ratio):
        measure = {"name": "time", "value": ratio, "most": 1.3 if dim < 3 else None}
        measure["headline"] = "Streams"
        return case("L2 from memory", "run", measure, size=dim, variant=variant)

    def sparse(bits, speedup, least):
        target = {"name": "speed-up", "value": speedup, "least": least}
        goal = target | {"least": 8, "goal": True}
        absent = {"name": "over a peer", "value": None, "least": 2}
        return case("Sparse rows", "learn", target, goal, absent, size=f"2^{bits}")

    streams = [
        stream(d, *pair) for d in range(1, 7) for pair in [("box", 1.1), ("ball", 1 + d / 4)]
    ]
    return [*streams, sparse(20, 4.5, 5), sparse(24, 4.5, 3)]


def write_page(path, names=("Machine", "Headlines", "L2 from memory", "Sparse rows")):
    blocks = (f"Prose.\n<!-- table: {name} -->\nstale\n<!-- end -->\n" for name in names)
    path.write_text("".join(blocks))
    return path


def test_the_page_gets_its_tables_and_keeps_its_prose(tmp_path):
    run, page = write_cases(tmp_path / "run.json", page_cases()), write_page(tmp_path / "page.md")
    succeeds(PAGE, run, page)
    text = page.read_text(encoding="utf-8")
    assert (text.count("Prose."), text.count("stale")) == (4, 0)
    assert "A CPU, 2 cores, with avx2" in text
    assert "numpy 2.0" in text
    assert {
        f"| Streams | time | 1.10{DASH}2.50 (**1.50**) | ≤ 1.3 at d=1 to 2 |",
        f"| d=1 | 1.10{DASH}1.25 |",
        f"| d=2 | 1.10{DASH}**1.50** |",
        "| Case | Measure | 2²⁰ | 2²⁴ | Target |",
        "| learn | speed-up | **4.50** | 4.50 | ≥ 5 at 2²⁰; ≥ 3 at 2²⁴; goal ≥ 8 |",
        "|  | over a peer | absent | absent | ≥ 2 |",
    } <= set(text.splitlines())
    assert (tmp_path / "page.png").read_bytes().startswith(b"\x89PNG")

    succeeds(PAGE, write_cases(run, page_cases(), mode="quick"), page)
    assert page.read_text(encoding="utf-8").replace("**This run was quick.**\n", "", 1) == text
    assert "quick" in page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("cases", "complaint"),
    [
        (page_cases()[:-2], "lacks ['Sparse rows']"),
        ([*page_cases(), case("New", "row")], "no marker for ['New']"),
    ],
)
def test_a_run_that_does_not_fit_leaves_the_page_alone(tmp_path, cases, complaint):
    page = write_page(tmp_path / "page.md")
    before = page.read_text()
    result = python(PAGE, write_cases(tmp_path / "run.json", cases), page)
    assert result.returncode != 0
    assert complaint in result.stderr
    assert page.read_text() == before


def test_the_page_has_no_table_but_the_scripts():
    text = (ROOT / "docs/performance.md").read_text(encoding="utf-8")
    assert "\n|" not in re.sub(r"<!-- table: .*?<!-- end -->", "", text, flags=re.DOTALL)
