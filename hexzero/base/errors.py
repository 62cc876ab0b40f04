"""Errors that the command line reports without a traceback."""


class InputError(ValueError):
    """An argument, a setting or a file cannot be used."""


class DamagedFileError(InputError):
    """A file is truncated or corrupt, so an older one may stand in for it."""


class Fault(Exception):
    """A player crashed, hung or gave an answer that is not a legal move."""


class RunError(RuntimeError):
    """A training run cannot go on. Its last save is intact."""
