"""The comparison with Probot as an SVG, for light and dark pages."""

from collections.abc import Iterator
from html import escape

from bench.report import Json, number, verdict

_WIDTH, _LEFT, _LONGEST, _LINE = 780, 180, 450, 20
# It paints its own background, since a page's theme need not be the one that the browser prefers.
_STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.page { fill: #fff } .title { font-weight: 600 } .quiet { fill: #59636e }
.ours { fill: #0969da } .other { fill: #afb8c1 } line { stroke: #1f2328 }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .page { fill: #0d1117 } .quiet { fill: #9198a1 }
  .ours { fill: #4493f8 } .other { fill: #59636e } line { stroke: #f0f6fc }
}
"""


def _text(x: float, y: int, words: str, style: str = "", anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y}" class="{style}" text-anchor="{anchor}">{escape(words)}</text>'


def _panel(row: Json, top: int) -> Iterator[str]:
    direction = "more" if row["unit"].endswith("/s") else "less"
    yield _text(16, top, f"{row['name']} ({direction} is better)", "title")
    yield _text(_WIDTH - 16, top, verdict(row), "quiet", "end")
    scale = _LONGEST / (max(series["max"] for series in row["series"]) or 1)
    for place, series in enumerate(row["series"], 1):
        y, style = top + place * _LINE, "ours" if place == 1 else "other"
        least, most = (_LEFT + scale * series[end] for end in ("min", "max"))
        yield _text(_LEFT - 8, y, series["name"], anchor="end")
        yield f'<rect x="{_LEFT}" y="{y - 12}" width="{scale * series["median"]:.1f}" height="15" class="{style}"/>'
        yield f'<line x1="{least:.1f}" x2="{most:.1f}" y1="{y - 4.5}" y2="{y - 4.5}"/>'
        yield _text(most + 8, y, f"{number(series['median'])} {row['unit']}")


def chart(results: Json) -> str:
    rows = [row for measure in results["measures"] for row in measure["rows"]]
    parts: list[str] = []
    top = 28
    for row in rows:
        if row["target"] and row["target"]["kind"] == "better" and row["series"][0]["name"] == "Steersman":
            parts += _panel(row, top)
            top += (len(row["series"]) + 2) * _LINE - 6
    method = f"Bars are medians and lines are ranges. {results['machine']['cores']} cores; GitHub is a local stand-in."
    parts.append(_text(16, top, method + (" Quick run." if results["quick"] else ""), "quiet"))
    body = "\n".join(parts)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {top + 16}" width="{_WIDTH}" role="img">\n'
        f"<title>Steersman beside Probot</title>\n<style>{_STYLE}</style>\n"
        f'<rect width="100%" height="100%" rx="6" class="page"/>\n{body}\n</svg>\n'
    )
