"""Prints the benchmarks' figures."""

from collections.abc import Mapping, Sequence
from statistics import geometric_mean

# A figure for each column.
Row = dict[str, float]


def print_table(title: str, rows: Mapping[str, Row], digits: int = 1) -> None:
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    width = max(map(len, rows), default=0) + 2

    def print_line(label: str, cells: Sequence[str]) -> None:
        print(f"{label:{width}}" + "".join(f"{cell:>12}" for cell in cells), flush=True)

    print(f"\n{title}")
    print_line("", columns)
    for label, row in rows.items():
        print_line(label, [f"{row[name]:.{digits}f}" if name in row else "-" for name in columns])


def means(rows: Sequence[Row]) -> Row:
    """Only a column without gaps has a mean, so that the means compare."""
    return {name: geometric_mean(row[name] for row in rows)
            for name in rows[0] if all(name in row for row in rows)}


def whole_rows(rows: Mapping[str, Row]) -> list[Row]:
    """Those with the fewest gaps."""
    most = max(map(len, rows.values()))
    return [row for row in rows.values() if len(row) == most]


def print_comparison(title: str, rows: Mapping[str, Row], baseline: str,
                     as_speedup: bool = False) -> None:
    """Shows the baseline's own figures, and the other columns as ratios to them."""
    lines = {**rows, "geomean": means(list(rows.values()))}
    if len(whole := whole_rows(rows)) < len(rows):
        lines["geomean, whole rows"] = means(whole)
    if baseline not in lines["geomean"]:
        return print_table(title, lines)

    def relative(row: Row) -> Row:
        return {baseline: row[baseline]} | {
            name: (figure / row[baseline]) ** (-1 if as_speedup else 1)
            for name, figure in row.items() if name != baseline}

    ratios = {label: relative(row) for label, row in lines.items()}
    worst, relation = (min, "speed-up on") if as_speedup else (max, "ratio to")
    ratios["worst"] = {name: worst(ratios[label][name] for label in rows)
                       for name in lines["geomean"] if name != baseline}
    print_table(f"{title}: {baseline}, and the others' {relation} it", ratios, digits=2)
