"""The games as PettingZoo environments. PettingZoo is imported only when one is made."""

from importlib.util import find_spec
from typing import Any

from hexzero.games import new_game


def env(game: str = "hex", render_mode: str | None = None, **options: Any) -> Any:
    """A PettingZoo AEC environment of a game, with the options of `new_game`."""
    if not find_spec("pettingzoo"):
        raise ImportError("hexzero.env needs PettingZoo: pip install 'hexzero[env]'")
    from pettingzoo.utils.wrappers import OrderEnforcingWrapper

    from hexzero.games.environment.aec import GameEnv

    return OrderEnforcingWrapper(GameEnv(new_game(game, **options), render_mode))
