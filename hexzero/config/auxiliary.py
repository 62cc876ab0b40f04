"""The heads and losses that the `auxiliary` key stands for."""

from typing import Any, Literal

Auxiliary = Literal["ownership", "winning_path", "reply"]

_HEAD = {"_target_": "hexzero.extend.NodeHead"}
_LOSSES: dict[str, dict[str, Any]] = {
    "ownership": {"_target_": "hexzero.extend.SignLoss"},
    "winning_path": {"_target_": "hexzero.extend.SignLoss"},
    "reply": {"_target_": "hexzero.extend.ChoiceLoss", "weight": 0.15},
}


def with_auxiliary(
    names: list[Auxiliary], heads: dict[str, Any], losses: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """A name that the user has given a loss or another kind of head is left to them."""
    ours = [name for name in names if name not in losses and heads.get(name, _HEAD) == _HEAD]
    return (
        heads | {name: dict(_HEAD) for name in ours},
        losses | {name: _LOSSES[name] | {"head": name} for name in ours},
    )
