"""Print tables, and collect the targets and the wrong answers for the summary."""


def _text(cell):
    if isinstance(cell, float):
        return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"
    return "-" if cell is None else f"{cell:,}" if isinstance(cell, int) else cell


def print_table(title, header, rows):
    lines = [[_text(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n### {title}\n")
    for line in lines:
        print("|", " | ".join(map(str.ljust, line, widths)), "|")


class Results:
    def __init__(self):
        self.targets = {}
        self.wrong = []

    def check(self, what, found, expected):
        """Returns a table cell."""
        if found != expected:
            self.wrong.append(f"{what}: found {found}, expected {expected}")
        return "yes" if found == expected else "WRONG"

    def ratio(self, target, limit, case, ours, theirs):
        """Record our share of the peer's figure against the most that it may be. Returns a table cell."""
        self.targets.setdefault((target, limit), {})[case] = ours / theirs
        return f"{ours / theirs:.2f}"

    def print_summary(self):
        rows = []
        for (target, limit), ratios in self.targets.items():
            missed = [case for case, ratio in ratios.items() if ratio > limit]
            verdict = "MISSED: " + ("all" if len(missed) == len(ratios) else ", ".join(missed)) if missed else "met"
            rows.append([target, limit, f"{max(ratios.values()):.2f}", verdict])
        if rows:
            print_table("Targets (ours / theirs: lower is better)", ["work", "at most", "worst", "must reach"], rows)
        print("", *[f"WRONG {line}" for line in self.wrong] or ["Every answer checked is right."], sep="\n")
