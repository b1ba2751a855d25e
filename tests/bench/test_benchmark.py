"""The benchmark still runs, and its checks can fail. Its timings are nobody's business here."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from statistics import mean
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from bench import rounds, wire
from bench.__main__ import MEASURES, main
from bench.figures import Row, WorkNotDone, at_most, better, within
from bench.sides import Arena, Probot, Steersman
from bench.traffic import Traffic

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads Linux's PSS")


@pytest.mark.parametrize(
    ("unit", "ours", "theirs", "target", "met"),
    [
        ("ms", [1, 1, 90], [2], better(2), True),
        ("ms", [2], [1], better(2), False),
        ("requests/s", [2], [1], better(2), True),
        ("requests/s", [1], [2], better(2), False),
        ("ms", [4], [2], within(2), True),
        ("ms", [5], [2], within(2), False),
        ("calls", [3], [3], at_most(3), True),
        ("calls", [3], [4], at_most(3), False),
        ("s", [3], [], better(10), None),
    ],
)
def test_a_verdict_follows_the_medians(unit, ours, theirs, target, met):
    assert Row("", unit, {"ours": ours, "theirs": theirs}, target).met is met


@pytest.mark.parametrize(
    ("options", "given", "error"),
    [
        ("--from -", "A table", "is not what `script/bench --json` prints"),
        ("--from -", "{}", "is not what `script/bench --json` prints"),
        ("--from -", "[]", "is not what `script/bench --json` prints"),
        ("--from - --only burst", "", "takes no --only"),
        ("--from - --svg nowhere/chart.svg", "", "nowhere is not one"),
    ],
)
def test_a_wrong_option_is_named_before_anything_is_measured(options, given, error):
    result = CliRunner().invoke(main, options, input=given)
    assert result.exit_code == 2
    assert error in result.stderr


@on_linux
@pytest.mark.slow
@pytest.mark.parametrize("start", [Steersman, Probot])
def test_a_round_counts_only_if_every_reaction_and_state_is_right(start, monkeypatch):
    monkeypatch.setattr(wire, "CONNECTIONS", 1)  # so that even 16 directives come four to an issue
    with Arena() as arena:
        traffic = Traffic(start(arena))
        batch = traffic.write(traffic.drafts(16, runs=True))
        assert len(batch.expected_states()) == 4
        bodies = [request.partition(b"\r\n\r\n")[2] for request in batch.requests]
        assert 13_500 < mean(map(len, bodies)) < 15_000
        with pytest.raises(WorkNotDone, match=r"gave \[\] to"):
            batch.check()

        rounds.burst(batch)
        assert len(batch.check()) == 16

        never_sent = replace(batch.drafts[0], body="/steer something else")
        with pytest.raises(WorkNotDone, match="something else"):
            replace(batch, drafts=[*batch.drafts, never_sent]).check()


CHARTED = ("burst", "latency", "ordinary", "stored", "sigkill")


def quick_run(names, *options):
    command = [sys.executable, "-m", "bench", "--quick", "--json", *(f"--only={name}" for name in names)]
    done = subprocess.run(
        [*command, *options], cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False
    )

    assert done.returncode == 0, done.stderr
    measures = json.loads(done.stdout)["measures"]
    assert [measure["name"] for measure in measures] == list(names)
    assert all(measure["rows"] and measure["failure"] is None for measure in measures)


@on_linux
@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_quick_run_beside_the_peer_does_its_work_and_draws_the_chart(tmp_path):
    quick_run(CHARTED, "--svg", tmp_path / "chart.svg")
    assert "Probot + BullMQ" in ElementTree.parse(tmp_path / "chart.svg").getroot().itertext()


@on_linux
@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("name", [name for name in MEASURES if name not in CHARTED])
def test_a_quick_run_does_the_work_of_each_other_measure(name):
    quick_run([name])
