"""Amounts, written as people write them."""


def money(amount: float) -> str:
    if 0 < amount < 0.005:
        return "under $0.01"
    return f"${amount:,.2f}".removesuffix(".00")


def duration(seconds: float) -> str:
    """The two largest units, down to minutes."""
    if seconds < 60:
        return f"{max(0, int(seconds))} s"
    hours, minutes = divmod(int(seconds // 60), 60)
    days, hours = divmod(hours, 24)
    parts = [(days, "d"), (hours, "h")] if days else [(hours, "h"), (minutes, "min")]
    return " ".join(f"{count} {unit}" for count, unit in parts if count)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count} {one if count == 1 else many or one + 's'}"
