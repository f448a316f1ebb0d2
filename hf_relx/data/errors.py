"""The error for anything that the user can put right."""


class InputError(ValueError):
    """Bad data or options. The message names the place and the cause, and commands print it without a traceback."""
