"""Formatting timings as Markdown, and updating the page that holds them."""

from collections import defaultdict

from praxeme.core.files import write_text


def format_section(section):
    """Format a section's heading, method and table, and the reasons for any skipped cases."""
    header = ["Task", "Interface", "Input", "Time", "Ten times the input", "Rate", "Peers"]
    rows = [_format_row(case) for case in section["cases"]]
    columns = [index for index in range(len(header)) if any(row[index] for row in rows)]
    table = [
        f"| {' | '.join(row[index] for index in columns)} |"
        for row in ([header, ["---"] * len(header), *rows] if rows else [])
    ]
    names_by_reason = defaultdict(list)
    for skipped in section["skipped"]:
        names_by_reason[skipped["why"]].append(skipped["name"])
    command = f"python -m benchmarks {section['name']} --seed {section['seed']}"
    notes = [f"`{command}`, at a load average of {section['load']:.1f}."]
    notes += [f"Skipped {', '.join(names)}: {reason}." for reason, names in names_by_reason.items()]
    notes += [f"**{name} failed.**" for name in section["failed"]]
    parts = (f"## {section['title']}", section["method"], "\n".join(table), *notes)
    return "\n\n".join(filter(None, parts)) + "\n"


def write_section(page, section):
    """Replace the text between the markers of `section` in `page`, or append the section."""
    start, end = f"<!-- {section['name']} -->\n", f"<!-- /{section['name']} -->\n"
    prefix, marker, suffix = page.read_text(encoding="utf-8").partition(start)
    parts = (prefix if marker else prefix + "\n", start, format_section(section), end)
    write_text(page, "".join(parts) + suffix.partition(end)[2])


def _format_row(case):
    small_timing, large_timing = case["timings"][0], case["timings"][-1]
    has_two_sizes = len(case["timings"]) > 1
    return [
        case["task"] + _format_note(large_timing),
        case["through"],
        f"{case['size']:,} {case['unit']}" if has_two_sizes else "",
        _format_duration(small_timing["seconds"]),
        _format_duration(large_timing["seconds"]) if has_two_sizes else "",
        _format_rate(large_timing),
        "; ".join(
            f"**{_format_number(peer['speed_up'])}×** {peer['peer']} "
            f"at {_format_rate(peer)}{_format_note(peer)}"
            for peer in case["peers"]
        ),
    ]


def _format_note(timing):
    return f" ({timing['note']})" if timing["note"] else ""


def _format_rate(timing):
    return f"{_format_number(timing['count'] / timing['seconds'])}/s" if timing["count"] else ""


def _format_duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{_format_number(seconds * scale)} {unit}"


def _format_number(value):
    rounded = float(f"{value:.3g}")
    precision = 0 if rounded >= 10 else 1 if rounded >= 2 else 2
    return f"{rounded:,.{precision}f}"
