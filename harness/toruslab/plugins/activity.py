"""Counts the library's calls of steps and techniques in Python, so that a timing can be marked."""

_calls = 0


def note_call() -> None:
    global _calls
    _calls += 1


def calls() -> int:
    return _calls
