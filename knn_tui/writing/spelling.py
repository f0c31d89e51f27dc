"""When a reading counts as its text."""


def is_read(reading: str, text: str) -> bool:
    """Whether they agree but for spaces. A comma counts as a point, as people mix them up."""
    first, second = ("".join(each.replace(",", ".").split()) for each in (reading, text))
    return first == second
