"""The benchmark report and the performance page, made from small runs written here."""

import json
import re
from pathlib import Path

from helpers import python, succeeds
from sections import STREAMS
from targets import Target

ROOT = Path(__file__).parent.parent
REPORT, PAGE = ROOT / "bench/report.py", ROOT / "bench/page.py"
DASH = "\N{EN DASH}"


def case(section, row, *measures, speed=1e6, **label):
    return {
        "label": {"section": section, "row": row, **label},
        "rounds_per_second": {"ftrl": speed, "Numba": 1e6},
        "measures": measures,
    }


def measure(target, value):
    return {"name": "a ratio", "value": value, "spread": [value, 9], "target": target}


def write_cases(path, cases, cpu="A CPU", mode="full"):
    facts = {"Instruction set": "avx2", "Mode": mode, "numpy": "2.0"}
    machine = {"machine": "x86_64", "cpu": {"brand_raw": cpu, "count": 2}, "ftrl": facts}
    run = {"machine_info": machine, "datetime": "2026-01-01"}
    path.write_text(json.dumps(run | {"benchmarks": [{"extra_info": info} for info in cases]}))
    return path


def write_run(path, speed, step=0.4, name="step", **facts):
    measures = measure("STEP", step), measure("FOUR_ROWS", 2), {"name": "a figure", "value": 70}
    return write_cases(path, [case("One call", name, *measures, speed=speed)], **facts)


def test_the_report_opens_with_the_targets_and_text_stays_text(tmp_path):
    run = write_run(tmp_path / "run.json", 2e6, name="<script>a", cpu="<img src=x>")
    assert f"2 met, {len(Target) - 2} not run" in succeeds(REPORT, run, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;a" in page
    assert "<script" not in page
    assert "<img" not in page
    assert page[: page.index("Targets:")].count("<tr>") == 1 + len(Target)


def test_a_miss_fails_unless_the_run_was_quick(tmp_path):
    run, page = write_run(tmp_path / "run.json", 2e6, step=0.6), tmp_path / "page.html"
    result = python(REPORT, run, page)
    assert result.returncode == 1
    assert re.findall("missed: (.*?):", result.stdout) == ["`step`"]
    assert '<span class="missed">missed</span>' in page.read_text(encoding="utf-8")
    succeeds(REPORT, write_run(run, 2e6, step=0.6, mode="quick"), page)


def test_some_case_names_each_target():
    sources = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("bench/bench_*.py"))
    assert set(re.findall(r"Target\.([A-Z_]+)", sources)) == set(Target.__members__)
    assert len(Target) == len(Target.__members__)


def test_a_fall_shows_and_noise_does_not(tmp_path):
    earlier, page = write_run(tmp_path / "earlier.json", 2e6), tmp_path / "page.html"
    slower, noisy = write_run(tmp_path / "a.json", 1e6), write_run(tmp_path / "b.json", 1.9e6)
    assert "fell 50%: One call, step" in succeeds(REPORT, slower, page, "--against", earlier)
    assert "-50%, fell" in page.read_text(encoding="utf-8")
    assert "fell " not in succeeds(REPORT, noisy, page, "--against", earlier)


def page_cases():
    """Only SMALL_BALL is missed, by one of its cases."""
    streams = [
        case(name, "run", measure("SMALL_BALL", ratio), speed=1e8 * ratio, size=d, variant=variant)
        for name in STREAMS
        for d, variant, ratio in [(2, "ball, constant", 2), (8, "ball, constant", 1)]
    ]
    at_the_limit = [measure(t.name, t.value.least or t.value.most) for t in Target]
    size = {"name": "bytes", "value": 16}
    return [*streams, case("Memory", "2^24 columns", size, *at_the_limit)]


def write_page(path):
    names = ["Machine", "Headlines", "Growth", "Memory"]
    blocks = (f"Prose.\n<!-- table: {name} -->\nstale\n<!-- end -->\n" for name in names)
    path.write_text("".join(blocks))
    return path


def test_the_page_gets_its_tables_and_keeps_its_prose(tmp_path):
    run, page = write_cases(tmp_path / "run.json", page_cases()), write_page(tmp_path / "page.md")
    succeeds(PAGE, run, page)
    text = page.read_text(encoding="utf-8")
    assert (text.count("Prose."), text.count("stale")) == (4, 0)
    assert "A CPU, 2 cores, with avx2" in text
    assert f"{len(Target) - 1} met, 1 missed" in text
    assert f"| ≥ 1.2 | **1.00** | 1.00{DASH}9.00 | ball, constant, d=8 | 2.00 |" in text
    lines = {
        "| Columns | 2 | 8 |",
        "| From cache | 5.00 | 10.0 |",
        "| 2²⁴ columns | bytes | 16.0 |",
    }
    assert lines <= set(text.splitlines())
    assert (tmp_path / "page.png").read_bytes().startswith(b"\x89PNG")

    succeeds(PAGE, write_cases(run, page_cases(), mode="quick"), page)
    assert page.read_text(encoding="utf-8").replace("**This run was quick.**\n", "", 1) == text
    assert "quick" in page.read_text(encoding="utf-8")


def test_a_part_of_a_run_leaves_the_page_alone(tmp_path):
    page = write_page(tmp_path / "page.md")
    before = page.read_text()
    result = python(PAGE, write_cases(tmp_path / "run.json", page_cases()[:-1]), page)
    assert result.returncode != 0
    assert "needs a whole run" in result.stderr
    assert page.read_text() == before


def test_the_page_is_short_and_has_no_table_but_the_scripts():
    text = (ROOT / "docs/performance.md").read_text(encoding="utf-8")
    assert len(text.splitlines()) <= 150
    assert "\n|" not in re.sub(r"<!-- table: .*?<!-- end -->", "", text, flags=re.DOTALL)
