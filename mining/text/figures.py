"""Numbers in words, the same on the command line and in reports."""


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """Two significant digits, but never 100% for less."""
    value = 100 * share
    if 99.5 <= value < 100:
        return f"{min(value, 99.9):.1f}%"
    return f"{value:.0f}%" if value >= 9.95 else f"{float(f'{value:.2g}'):f}".rstrip("0").rstrip(".") + "%"
