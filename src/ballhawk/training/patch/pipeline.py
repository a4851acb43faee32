"""From a dataset to a `patch` model."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ballhawk.core import Model, Progress, silent
from ballhawk.training.patch import cache, graphs, locator
from ballhawk.training.patch.backbones import Backbone, load_backbone
from ballhawk.training.patch.cutting import tint
from ballhawk.training.patch.dataset import Dataset, learn_colors
from ballhawk.training.patch.head import Confusion, fit_head
from ballhawk.training.patch.options import Options

log = logging.getLogger(__name__)

_CALIBRATION_PATCHES = 128


def train(dataset: Dataset, options: Options, progress: Progress = silent) -> Model:
    """Fine-tune a backbone on a dataset from `dataset.gather`.

    `model.settings["validation"]` holds the confusion matrix of the held-out patches, if there are any.
    """
    folder = options.cache or cache.default_folder()
    torch.manual_seed(options.seed)
    backbone = load_backbone(options.backbone, options.weights, options.input_size, options.grid.size)
    images, is_ball, held = tint(dataset.patches.images, turn=True), dataset.patches.is_ball, dataset.held
    images[held] = dataset.patches.images[held]
    if options.int8:
        # Chosen by content, so that correcting a few labels leaves the ranges, and so the cache, as they were.
        chosen = sorted(range(len(images)), key=lambda index: cache.digest(images[index].data))[:_CALIBRATION_PATCHES]
        backbone = replace(backbone, trunk=graphs.quantise(backbone.trunk, images[chosen]))
    frozen = cache.Bottlenecks(backbone, folder)
    bottlenecks = frozen(images, progress)
    log.info("%d of %d bottlenecks came from the cache", len(images) - frozen.computed, len(images))
    head = torch.nn.Sequential(backbone.convolutions, backbone.dense)
    confusion = fit_head(head, bottlenecks, is_ball, held, backbone.learning_rate, options, progress)

    model = Model("patch", 0.5, _settings(options, backbone), _card(dataset, options, backbone, confusion))
    if confusion:
        model.settings["validation"] = confusion._asdict()
    model.graphs |= _classifier(backbone, frozen.maps(images[:1]))
    if options.locator_steps and any(frame.boxes for frame in dataset.frames.values()):
        model.graphs["locator"] = _locator(dataset, options, folder, progress)
    return learn_colors(list(dataset.frames.values())).store(model)


def _classifier(backbone: Backbone, maps: torch.Tensor) -> dict[str, bytes]:
    """The network as two graphs that meet at the last convolution, which is where Grad-CAM looks."""
    convolutions = graphs.export(backbone.convolutions, maps, "trunk", "maps")
    head = torch.nn.Sequential(backbone.neck, backbone.dense)
    return {
        "features": graphs.chain(backbone.trunk, convolutions),
        "head": graphs.export(head, backbone.convolutions(maps).detach(), "maps", "logits"),
    }


def _locator(dataset: Dataset, options: Options, folder: Path, progress: Progress) -> bytes:
    """The locator depends on the frames alone, so every backbone and strategy shares it through the cache."""
    labels = [(key, np.array(frame.boxes, float).tolist()) for key, frame in dataset.frames.items()]
    key = cache.digest(repr((locator.VERSION, options.locator_steps, options.seed, labels)).encode())
    with cache.open_store(folder, "locators") as store:
        graph = cache.fetch(store, key)
        if graph is None:
            graph = locator.fit_locator(list(dataset.frames.values()), options.locator_steps, options.seed, progress)
            with store:
                store.execute("REPLACE INTO store VALUES (?, ?)", (key, graph))
    return graph


def _settings(options: Options, backbone: Backbone) -> dict[str, object]:
    return vars(options.grid) | {"min_white": options.min_white, "input_size": backbone.input_size}


def _card(dataset: Dataset, options: Options, backbone: Backbone, confusion: Confusion | None) -> dict[str, object]:
    training = [
        f"{options.backbone} at {backbone.input_size} px{', INT8' * options.int8}",
        f"{options.steps} steps on {(~dataset.held).sum()} patches, {options.imbalance}, seed {options.seed}",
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
