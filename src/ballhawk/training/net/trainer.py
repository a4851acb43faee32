"""The steps of training from nothing: remembered examples go to the model, and to its teacher if it has one."""

from typing import Any, NamedTuple

from ballhawk.core import Model
from ballhawk.net.architecture import NETWORKS
from ballhawk.training.net.learner import Learner, widened
from ballhawk.training.net.learning import DEVICE, Batch, repeated
from ballhawk.training.net.replay import Replay
from ballhawk.training.net.supply import Delivery
from ballhawk.training.net.verifier import PRIORITIES

_CALIBRATION, _AVERAGE_EVERY, _CROPS_TO_A_PICTURE = 128, 10, 6


class Load(NamedTuple):
    """How much a step does."""

    pictures: int
    crops: int
    """The batch sizes of the spotter and the verifier."""
    scenes: int
    steps: int
    """So many new `scenes` are delivered after so many `steps`."""
    memory: int
    """How many pictures are remembered, each about 0.26 MB with its crops."""
    teacher: bool


LOAD = (
    Load(pictures=256, crops=1024, scenes=30, steps=3, memory=16_000, teacher=True)
    if DEVICE == "cuda"
    else Load(pictures=14, crops=96, scenes=10, steps=2, memory=16_000, teacher=False)
)


class Trainer:
    """The learners and their memories of examples.

    Args:
        load: how much a step does.
        averaging: over about how many of the last steps the resulting weights are averaged.
    """

    def __init__(self, load: Load, averaging: float) -> None:
        self._load, self._share, self._steps = load, min(_AVERAGE_EVERY / max(averaging, 1), 1), 0
        self.pupil = Learner(NETWORKS)
        self._teacher = Learner({name: widened(each) for name, each in NETWORKS.items()}) if load.teacher else None
        self._learners = [learner for learner in (self.pupil, self._teacher) if learner]
        self._pictures = Replay(load.memory, (2, 12))
        self._crops = Replay(_CROPS_TO_A_PICTURE * load.memory, PRIORITIES)
        self._learning = repeated(self._learn)

    def remember(self, delivery: Delivery) -> None:
        self._pictures.add(delivery.pictures)
        self._crops.add(delivery.crops)

    def step(self, pace: float) -> None:
        """Learn from remembered examples at `pace` times the highest rate."""
        for learner in self._learners:
            learner.optimiser.pace(pace)
        next(self._learning)
        self._steps += 1
        if self._steps % _AVERAGE_EVERY == 0:
            self.pupil.average(self._share)

    def _learn(self) -> None:
        picture_slots, pictures = self._pictures.draw(self._load.pictures)
        crop_slots, crops = self._crops.draw(self._load.crops)
        answers = self.pupil.learn(pictures, crops, self._teacher.learn(pictures, crops) if self._teacher else None)
        self._pictures.rate(picture_slots, answers.picture_losses)
        self._crops.rate(crop_slots, answers.crop_losses)

    def model(self) -> Model:
        """Return the averaged networks, quantised on remembered examples."""
        self.pupil.average(self._share)
        return self.pupil.model(self._samples())

    def _samples(self) -> Batch:
        pictures, crops = self._pictures.draw(_CALIBRATION)[1], self._crops.draw(4 * _CALIBRATION)[1]
        return {"spotter": pictures["pixels"], "verifier": crops["pixels"]}

    def state(self) -> list[dict[str, Any]]:
        return [part.state_dict() for learner in self._learners for part in learner.parts]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for part, saved in zip((part for learner in self._learners for part in learner.parts), state, strict=True):
            part.load_state_dict(saved)
