"""From a dataset to a `patch` model."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ballhawk.core import Array, Model, Progress, silent
from ballhawk.detectors.patch.merging import Locator
from ballhawk.labels import LabelledFrame
from ballhawk.training.patch import cache, graphs
from ballhawk.training.patch.backbones import Backbone, load_backbone
from ballhawk.training.patch.cutting import tint
from ballhawk.training.patch.dataset import Dataset, learn_colors
from ballhawk.training.patch.hardening import hard_patches, real_scenes, render
from ballhawk.training.patch.head import Confusion, fit_head
from ballhawk.training.patch.locator import fit_locator
from ballhawk.training.patch.options import Options

log = logging.getLogger(__name__)

_THRESHOLD = 0.8  # every imbalance strategy trains as if half of all patches were balls, which inflates scores
_CALIBRATION_PATCHES = 128
_SCORING = {"mirrored": True, "steadiness": 0.5}
"""Whether the second look takes in each circle's mirror image too, and the power of the locator's steadiness."""
_RECIPE = 3  # part of the cache's key: raise it with any change to the locator or the hard patches


def train(dataset: Dataset, options: Options, progress: Progress = silent) -> Model:
    """Fine-tune a backbone on a dataset from `dataset.gather`.

    `model.settings["validation"]` holds the confusion matrix of the held-out patches, if there are any.
    """
    folder = options.cache or cache.default_folder()
    torch.manual_seed(options.seed)
    backbone = load_backbone(options.backbone, options.weights, options.input_size, options.grid.size)
    locator, images, is_ball, held = _examples(dataset, options, folder, progress)
    if options.int8:
        # Chosen by content, so that correcting a few labels leaves the ranges, and so the cache, as they were.
        chosen = sorted(range(len(images)), key=lambda index: cache.digest(images[index].data))[:_CALIBRATION_PATCHES]
        backbone = replace(backbone, trunk=graphs.quantise(backbone.trunk, images[chosen]))
    frozen = cache.Bottlenecks(backbone, folder)
    bottlenecks = frozen(images, progress)
    log.info("%d of %d bottlenecks came from the cache", len(images) - frozen.computed, len(images))
    head = torch.nn.Sequential(backbone.convolutions, backbone.dense)
    confusion = fit_head(head, bottlenecks, is_ball, held, backbone.learning_rate, options, progress)

    model = Model(
        "patch",
        _THRESHOLD,
        _settings(options, backbone),
        _card(dataset, int((~held).sum()), options, backbone, confusion),
    )
    if confusion:
        model.settings["validation"] = confusion._asdict()
    model.graphs |= _classifier(backbone, frozen.maps(images[:1]))
    if locator:
        model.graphs["locator"] = locator
    return learn_colors(list(dataset.frames.values())).store(model)


def _classifier(backbone: Backbone, maps: torch.Tensor) -> dict[str, bytes]:
    """The network as two graphs that meet at the last convolution, which is where Grad-CAM looks."""
    convolutions = graphs.export(backbone.convolutions, maps, "trunk", "maps")
    head = torch.nn.Sequential(backbone.neck, backbone.dense)
    return {
        "features": graphs.chain(backbone.trunk, convolutions),
        "head": graphs.export(head, backbone.convolutions(maps).detach(), "maps", "logits"),
    }


def _examples(
    dataset: Dataset, options: Options, folder: Path, progress: Progress
) -> tuple[bytes, Array, Array, Array]:
    """Return the locator, and (images, is_ball, held) of every patch. Those for learning are tinted and turned."""
    images, is_ball, held = dataset.patches.images, dataset.patches.is_ball, dataset.held
    made = _from_frames(dataset, options, folder, progress)
    if "images" in made:
        images, is_ball = np.concatenate([images, made["images"]]), np.concatenate([is_ball, made["is_ball"]])
        held = np.pad(held, (0, len(made["images"])))
    varied = tint(images, turn=True)
    varied[held] = images[held]
    return made["locator"].tobytes() if "locator" in made else b"", varied, is_ball, held


def _from_frames(dataset: Dataset, options: Options, folder: Path, progress: Progress) -> dict[str, Array]:
    """The locator and the hard patches need no backbone, so every backbone and strategy shares them in the cache."""
    frames = dataset.learned_frames()
    labels = [
        (key, [(box.left, box.top, box.width, box.height) for box in frame.boxes]) for key, frame in frames.items()
    ]
    used = options.locator_steps, options.rendered, options.patch_size, options.overlap, options.seed
    key = cache.digest(repr((_RECIPE, used, labels)).encode())
    return cache.remember(folder, key, lambda: _learn_from(list(frames.values()), options, progress))


def _learn_from(frames: list[LabelledFrame], options: Options, progress: Progress) -> dict[str, Array]:
    rendered, made, locator = render(frames, options.rendered, options.seed, progress), {}, None
    real = real_scenes(frame for frame in frames if frame.boxes), sum(len(frame.boxes) for frame in frames)
    groups = [group for group in (real, (rendered, sum(len(scene.balls) for scene in rendered))) if group[1]]
    if options.locator_steps and groups:
        graph = fit_locator(groups, options.locator_steps, options.seed, progress)
        made["locator"], locator = np.frombuffer(graph, np.uint8), Locator(graph)
    if rendered:
        some = real_scenes(frames[:: max(1, -(-len(frames) // len(rendered)))])
        made["images"], made["is_ball"] = hard_patches(some, rendered, locator, options)
    return made


def _settings(options: Options, backbone: Backbone) -> dict[str, object]:
    return vars(options.grid) | {"min_white": options.min_white, "input_size": backbone.input_size} | _SCORING


def _card(
    dataset: Dataset, learned: int, options: Options, backbone: Backbone, confusion: Confusion | None
) -> dict[str, object]:
    training = [
        f"{options.backbone} at {backbone.input_size} px{', INT8' * options.int8}",
        f"{options.steps} steps on {learned} patches, {options.imbalance}, seed {options.seed}",
    ]
    if confusion:
        found, missed, false, rejected = confusion
        training.append(f"validation accuracy {confusion.accuracy:.3f}")
        training.append(
            f"taken for a ball: {found} of {found + missed} ball patches, {false} of {false + rejected} others"
        )
    return {
        "data": dataset.origins,
        "credits": f"Pretrained weights: {backbone.origin}",
        "licence": "That of its data and of its pretrained weights",
        "limits": "It finds mostly white balls that touch a field, in colour frames",
        "training": training,
    }
