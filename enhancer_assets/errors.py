"""The one error that users can act on."""

from collections.abc import Iterator


class InputError(Exception):
    """A fault in a study, an input file or a results folder. The message names its cause and remedy."""


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """An error, and then each earlier one that led to it."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
