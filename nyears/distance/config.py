"""The distance estimator's settings."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from nyears.common.config import Config, Settings

Operator = Literal["average", "hadamard", "difference", "concatenation"]


class LandmarkSettings(Settings):
    count: PositiveInt = 16
    choice: Literal["spread", "random"] = "spread"
    # What the names and the landmarks above leave of this goes to clusters or hubs. 0: neither.
    bytes_per_node: int = Field(default=980, ge=0, le=65_536)


class Node2VecSettings(Settings):
    dimensions: int = Field(default=128, ge=1, le=4096)
    p: PositiveFloat = 1.0
    q: PositiveFloat = 1.0
    walk_length: int = Field(default=80, ge=2, le=10_000)  # gensim reads no further into a sentence
    walk_count: PositiveInt = 10
    window: PositiveInt = 10
    epochs: PositiveInt = 1


class NetworkSettings(Settings):
    hidden: tuple[PositiveInt, ...] = (32, 32)
    batch_norm: bool = False
    dropout: tuple[Annotated[float, Field(ge=0, lt=1)], ...] = ()
    loss: Literal["ordinal", "poisson"] = "ordinal"

    @model_validator(mode="after")
    def _one_dropout_a_layer(self) -> Self:
        if self.dropout and len(self.dropout) != len(self.hidden):
            raise ValueError("dropout needs one rate for each hidden layer")
        return self


class TrainingSettings(Settings):
    pairs: int = Field(default=400_000, ge=1000)
    validation: float = Field(default=0.1, gt=0, le=0.5)
    balance: bool = False
    optimizer: Literal["adam", "rmsprop"] = "adam"
    # The rate climbs from the low value to the high one and back, over and over.
    low_rate: PositiveFloat = 1e-4
    high_rate: PositiveFloat = 1e-2
    cycle_epochs: PositiveInt = 10
    batch_size: int = Field(default=1000, ge=2)
    epochs: PositiveInt = 10
    patience: PositiveInt = 10
    tensorboard: str | None = None


class DistanceConfig(Config):
    """`bounds` and `embed` choose the network's inputs: landmark bounds, node2vec vectors or both."""

    bounds: bool = True
    embed: bool = False
    operator: Operator = "hadamard"
    landmarks: LandmarkSettings = LandmarkSettings()
    node2vec: Node2VecSettings = Node2VecSettings()
    network: NetworkSettings = NetworkSettings()
    training: TrainingSettings = TrainingSettings()

    @model_validator(mode="after")
    def _has_inputs(self) -> Self:
        if not self.bounds and (not self.embed or self.network.loss == "ordinal"):
            raise ValueError('bounds = false needs embed = true and network.loss = "poisson"')
        return self
