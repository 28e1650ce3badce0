"""The one error that users can act on."""


class InputError(Exception):
    """A fault in a study, an input file or a results folder. The message names its cause and remedy."""
