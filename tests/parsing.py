"""Records from text or bytes, for tests that expect no broken game."""

from hexzero.records.files import parse_collection


def _whole(game):
    if isinstance(game, Exception):
        raise game
    return game


def parse_records(data, size=None, game=None):
    return list(map(_whole, parse_collection(data, size, game)))


def parse_record(data, size=None, game=None):
    return _whole(next(parse_collection(data, size, game)))
