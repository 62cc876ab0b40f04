"""The settings that a checkpoint records: the game and the model."""

from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, TypeAdapter, WrapValidator, model_validator

from hexzero._core import State
from hexzero.config.base import Part, PartName, Settings, modules_of
from hexzero.games import new_game


class GameConfig(Settings):
    """A game's name, and its options as further keys."""

    model_config = ConfigDict(extra="allow")

    name: str = "hex"

    def start(self, **changes: Any) -> State:
        return new_game(self.name, **{**(self.model_extra or {}), **changes})

    @model_validator(mode="after")
    def _playable(self) -> Self:
        self.start()
        return self


ConvArgument = (
    bool | Annotated[int, Field(ge=-1, le=1024)] | Annotated[float, Field(ge=-1, le=1024)]
)


def _name_or_part(value: object, _: object) -> object:
    """A plain union would report a mistake once for each of its members."""
    return value if isinstance(value, str) else TypeAdapter(Part).validate_python(value)


class ModelConfig(Settings):
    channels: int = Field(default=32, ge=1, le=1024, strict=True)
    blocks: int = Field(default=4, ge=1, le=64, strict=True)
    pool_every: int = Field(default=2, ge=0, le=64, strict=True)
    # What a file without the key was made with. configs/train.yaml has the default of new runs.
    block: Annotated[Part | str, WrapValidator(_name_or_part)] = "relu"
    conv: str = Field(default="direction", pattern=r"^[A-Za-z_][\w.]*$")
    conv_args: dict[str, ConvArgument | str | None] = {}
    network: Part | None = None  # in place of the built-in one, which the keys above describe
    features: dict[PartName, Part] = {}
    heads: dict[PartName, Part] = {}

    @property
    def unnormalised(self) -> bool:
        """Whether it is made of `relu` blocks, which need the learner's repairs."""
        return self.block == "relu" and not self.network

    def user_modules(self) -> list[str]:
        """Those that must be imported before the model can be built."""
        layer: Part | None = {"_target_": self.conv} if "." in self.conv else None
        block = None if isinstance(self.block, str) else self.block
        parts = [layer, block, self.network, *self.features.values(), *self.heads.values()]
        return modules_of(parts)

    @model_validator(mode="after")
    def _arguments_have_a_use(self) -> Self:
        if self.conv == "direction" and self.conv_args:
            raise ValueError("conv_args are for torch-geometric layers, not for conv=direction")
        if self.block != "relu" and self.conv != "direction":
            raise ValueError("conv is the layer of block=relu: another block has its own layers")
        if isinstance(self.block, dict) and self.network:
            raise ValueError("give block or network, not both")
        if taken := {"policy", "value", "nodes"} & set(self.heads):
            raise ValueError(f"a head cannot be called {min(taken)}: the network has that output")
        return self
