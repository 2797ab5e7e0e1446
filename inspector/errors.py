"""The errors that a user can cause. Each message says what, where, and what to do."""


class InspectorError(Exception):
    """The base of every error that a user can cause."""


def out_of_memory() -> InspectorError:
    return InspectorError("There is not enough memory for this. Close other programs, or use less input.")
