"""The results as text. Like the chart, it is made from the JSON alone."""

from typing import Any

Json = dict[str, Any]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def verdict(row: Json) -> str:
    if (target := row["target"]) is None:
        return ""
    if row["reached"] is None:
        return "not compared"
    reached, bound = number(row["reached"]), number(target["bound"])
    comparison = {
        "better": f"{reached}x as good; target {bound}x",
        "within": f"{reached}x as much; target at most {bound}x",
        "at most": f"{reached}; target at most {bound}",
    }
    return f"{'met' if row['met'] else 'MISSED'}: {comparison[target['kind']]}"


def heading(results: Json) -> str:
    machine = ", ".join(f"{name} {value}" for name, value in results["machine"].items())
    caution = " Quick run: the sizes are too small for the figures to mean much." if results["quick"] else ""
    return f"{machine}\nMedian (least to most) of up to {results['rounds']} interleaved rounds.{caution}"


def table(measure: Json) -> str:
    lines = [f"\n{measure['name']}: {measure['about']} [{measure['seconds']:.0f} s]"]
    for row in measure["rows"]:
        lines.append(f"  {row['name']:<68} {verdict(row)}".rstrip())
        for series in row["series"]:
            spread = f"({number(series['min'])} to {number(series['max'])})" if series["samples"][1:] else ""
            value = f"{number(series['median']):>9} {row['unit']} {spread}"
            lines.append(f"      {series['name']:<30}{value}".rstrip())
    if measure["failure"]:
        lines.append(f"  FAILED: {measure['failure']}")
    return "\n".join(lines)


def summary(results: Json) -> str:
    verdicts = [row["met"] for measure in results["measures"] for row in measure["rows"]]
    failed = [measure["name"] for measure in results["measures"] if measure["failure"]]
    counts = f"\n{verdicts.count(True)} targets met, {verdicts.count(False)} missed."
    return f"{counts} Failed: {', '.join(failed)}." if failed else counts
