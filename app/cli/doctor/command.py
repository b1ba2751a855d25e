import asyncio
import contextlib
from collections.abc import AsyncIterator

import click

from app.cli.doctor.finding import Finding
from app.cli.doctor.github_app import github_findings
from app.cli.doctor.local import settings_findings, store_findings
from app.cli.doctor.teams import team_findings
from app.core.text.units import counted
from app.settings import load_settings
from app.store.store import Store
from steersman.text import plain

_COLOURS = {"ok": "green", "note": "blue", "warn": "yellow", "FAIL": "red"}
_MARGIN = 21


@click.command("doctor")
@click.option("--test-notice", is_flag=True, help="Also send a test notice to every person and channel.")
def command(test_notice: bool) -> None:
    """Check an installation, and say how to fix what is wrong.

    Exits with 1 if a check fails. Warnings do not count.
    """
    settings = load_settings()
    store = Store(settings)
    findings = [_show(each) for each in settings_findings(settings)]
    with contextlib.closing(store.connection):
        findings += map(_show, store_findings(settings, store, test_notice=test_notice))
        findings += asyncio.run(_show_all(team_findings(settings, store)))
    findings += asyncio.run(_show_all(github_findings(settings)))
    levels = [finding.level for finding in findings]
    click.echo(f"\n{counted(levels.count('FAIL'), 'failure')}, {counted(levels.count('warn'), 'warning')}.")
    if "FAIL" in levels:
        raise SystemExit(1)


async def _show_all(findings: AsyncIterator[Finding]) -> list[Finding]:
    return [_show(finding) async for finding in findings]


def _show(finding: Finding) -> Finding:
    level = click.style(f"{finding.level:6}", _COLOURS[finding.level], bold=True)
    click.echo(f"{level}{finding.topic:{_MARGIN - 6}}{plain(finding.text)}")
    if finding.remedy:
        click.echo(f"{'':{_MARGIN}}{click.style('Fix:', bold=True)} {plain(finding.remedy)}")
    return finding
