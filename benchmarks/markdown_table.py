"""Print a Markdown table, a row at a time."""


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*titles, first_is_text=True):
    """Columns of numbers are aligned to the right."""
    print_row(*titles)
    first = "---" if first_is_text else "---:"
    print_row(first, *["---:"] * (len(titles) - 1))
