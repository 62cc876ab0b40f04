"""All that is needed to rebuild a network."""

from typing import Self

from pydantic import model_validator

from hexzero.config.base import Settings
from hexzero.config.network import GameConfig, ModelConfig
from hexzero.config.run import TrainConfig
from hexzero.graphs.batch import BatchSpec, Buffers


class NetworkSpec(Settings):
    game: GameConfig
    encoder: str
    model: ModelConfig

    @classmethod
    def of(cls, config: TrainConfig) -> Self:
        return cls(game=config.game, encoder=config.encoder, model=config.model)

    @property
    def batch(self) -> BatchSpec:
        return BatchSpec.of(self.game.start(), self.encoder)

    def buffers(self, pinned: bool = False) -> Buffers:
        return Buffers(len(self.batch.features), self.batch.compact, pinned)

    def user_modules(self) -> list[str]:
        return self.model.user_modules()

    @model_validator(mode="after")
    def _game_has_the_encoder(self) -> Self:
        BatchSpec.of(self.game.start(), self.encoder)
        return self
