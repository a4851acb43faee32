"""Users' text on a terminal."""


def printable(text: str) -> str:
    """Escape what a terminal would act on, or could not encode."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
