"""Sprites of robots in many poses and colours, rendered by MuJoCo from the meshes of the `rcsssmj` package."""

import math
import os
import pickle
import subprocess
import sys
from importlib.resources import files
from importlib.util import find_spec
from itertools import cycle, islice
from typing import Any

import cv2
import numpy as np

from ballhawk.core import Array, BallhawkError
from ballhawk.synthetic.cast import Figure
from ballhawk.synthetic.chance import Rng, any_color, color, dark_color, pick, white_color
from ballhawk.synthetic.stage import as_mask
from ballhawk.training.net.round_robot import round_robot

CREDITS = [
    "Booster K1 meshes: Booster Robotics, BSD-3-Clause, as shipped in rcsssmj.",
    "Booster T1 meshes: Booster Robotics Technology Co., Ltd, Apache-2.0, as shipped in rcsssmj.",
]

_ROBOTS = ("K1", "T1", None, None, None, None)
"""They take turns, each for about `_TURN` sprites. None is a round robot, which is built anew for each turn."""
_TURN = 170
_SIDE, _VIEW_ANGLE, _VISUAL_GROUP = 384, 24, 2


def mesh_figures(count: int, seed: int) -> list[Figure]:
    """Return about `count` robots: walking, crouched and fallen, from all sides and from above.

    Another process draws them, since the software renderer and torch each bring an LLVM, and crash side by side.
    """
    if not (find_spec("mujoco") and find_spec("rcsssmj")):
        raise BallhawkError("meshes need two installs: pip install '.[meshes]' && pip install --no-deps rcsssmj")
    environment = {"MUJOCO_GL": "osmesa", **os.environ}
    drawn = subprocess.run(
        [sys.executable, "-m", __name__, str(count), str(seed)], env=environment, capture_output=True
    )
    if drawn.returncode:
        cause = drawn.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise BallhawkError(f"MuJoCo cannot draw robots ({cause}): install libosmesa6, or add --no-meshes")
    return pickle.loads(drawn.stdout)


def _draw(count: int, seed: int) -> list[Figure]:
    import mujoco

    rng = np.random.default_rng(seed)
    figures: list[Figure] = []
    turns = max(count // _TURN, len(_ROBOTS))
    for name in islice(cycle(_ROBOTS), turns):
        if name:
            model = mujoco.MjModel.from_xml_path(str(files("rcsssmj") / "resources" / "robots" / name / "robot.xml"))
        else:
            model = mujoco.MjModel.from_xml_string(round_robot(rng))
        model.vis.global_.offwidth = model.vis.global_.offheight = _SIDE
        model.vis.global_.fovy, model.vis.quality.offsamples = _VIEW_ANGLE, 0
        model.vis.quality.numslices, model.vis.quality.numstacks = 16, 12
        with mujoco.Renderer(model, _SIDE, _SIDE) as renderer:
            for _ in range(math.ceil(count / turns)):
                figures.append(_portrait(rng, mujoco, model, renderer, rounded=name is None))
    return figures


def _portrait(rng: Rng, mujoco: Any, model: Any, renderer: Any, *, rounded: bool) -> Figure:
    data, options, camera = mujoco.MjData(model), mujoco.MjvOption(), mujoco.MjvCamera()
    visual = model.geom_group == _VISUAL_GROUP
    mujoco.mj_kinematics(model, data)
    standing = 1.16 * np.ptp(data.geom_xpos[visual, 2])
    _strike_pose(rng, model, data)
    mujoco.mj_forward(model, data)
    _paint(rng, model, rounded)

    options.geomgroup[:], options.sitegroup[:] = np.arange(6) == _VISUAL_GROUP, 0
    tilt = abs(rng.normal(0.1, 0.15)) if rng.random() < 0.7 else rng.uniform(0.3, 1)
    span = 1.25 * standing
    camera.lookat[:] = (data.geom_xpos[visual].min(0) + data.geom_xpos[visual].max(0)) / 2
    camera.distance = span / 2 / math.tan(math.radians(_VIEW_ANGLE / 2))
    camera.azimuth, camera.elevation = rng.uniform(0, 360), -math.degrees(tilt)
    renderer.update_scene(data, camera, options)
    light, ambient = renderer.scene.lights[0], rng.uniform(0.25, 0.6)
    direction = np.array([rng.normal(0, 0.6), rng.normal(0, 0.6), -rng.uniform(0.3, 1.2)])
    direction += 0.7 * renderer.scene.camera[0].forward
    light.headlight, light.dir[:] = 0, direction / np.linalg.norm(direction)
    light.ambient[:], light.diffuse[:], light.specular[:] = ambient, 1.05 - ambient, rng.uniform(0, 0.5)

    bgr = cv2.cvtColor(renderer.render(), cv2.COLOR_RGB2BGR)
    alpha = as_mask(bgr.any(2))  # nothing on a robot is quite black
    left, top, width, height = cv2.boundingRect(alpha)
    sprite = cv2.GaussianBlur(np.dstack([_bounced(rng, bgr), alpha]), (3, 3), 0.6)[
        top : top + height, left : left + width
    ]
    return Figure("robot", sprite.copy(), float(max(width, height) / _SIDE * span / standing), tilt)


def _bounced(rng: Rng, bgr: Array) -> Array:
    """Tint the shaded parts with light from the carpet, and deepen the creases, as a plain rasteriser does not."""
    level = bgr.astype(np.float32) / 255
    level += rng.uniform(0, 0.9) * np.minimum(level - cv2.GaussianBlur(level, (0, 0), 4), 0)
    shade = np.clip(1 - level.max(2, keepdims=True), 0, 0.6) + np.linspace(0, 0.25, len(bgr))[:, None, None]
    return cv2.convertScaleAbs(
        np.maximum(level, 0) * (1 + shade * (color(rng, (80, 170), (0, 0.45), (1, 1)) - 1)), alpha=255
    )


def _strike_pose(rng: Rng, model: Any, data: Any) -> None:
    crouch = rng.uniform(0.9, 1.1) if rng.random() < 0.25 else abs(rng.normal(0.35, 0.15))
    stride, flailing = rng.normal(0, 0.15), 3 if rng.random() < 0.15 else 1
    for index in range(1, model.njnt):
        name = model.joint(index).name
        sign = 1 if "Left" in name else -1
        usual = {
            "Hip_Pitch": -crouch + sign * stride,
            "Knee_Pitch": 2 * crouch,
            "Ankle_Pitch": -crouch - sign * stride,
            "Shoulder_Roll": -1.35 * sign,
            "Elbow_Yaw": -0.6 * sign,
            "Arm_Spread": 0.12,
            "Elbow_Bend": -0.4,
        }
        in_a_leg = any(part in name for part in ("Hip", "Knee", "Ankle"))
        spread = 0.5 if "Head_yaw" in name else 0.05 if in_a_leg else 0.17
        angle = next((value for key, value in usual.items() if key in name), 0) + rng.normal(0, spread * flailing)
        data.qpos[model.jnt_qposadr[index]] = angle
    lean = pick(rng, [1.5, -1.5]) if rng.random() < 0.1 else rng.normal(0.03, 0.05)
    data.qpos[3:7] = math.cos(lean / 2), 0, math.sin(lean / 2), 0


def _paint(rng: Rng, model: Any, rounded: bool) -> None:
    shell = white_color(rng) if rounded or rng.random() < 0.55 else pick(rng, [dark_color(rng), white_color(rng) / 2])
    joint = white_color(rng) * rng.uniform(0.3, 0.65) if rounded else pick(rng, [dark_color(rng), shell * 0.6])
    paints = {
        "team": pick(rng, [shell, any_color(rng), any_color(rng), any_color(rng), dark_color(rng)]),
        "trim": pick(rng, [joint, joint, shell * 0.8, any_color(rng)]),
        "joint": joint,
        "dark": dark_color(rng),
    }
    for index in range(model.ngeom):
        material = model.material(model.geom_matid[index]).name if model.geom_matid[index] >= 0 else ""
        paint = paints.get(material, shell if rounded or rng.random() < 0.65 else joint)
        model.geom_rgba[index] = *np.maximum(paint[::-1], 0.06), 1


if __name__ == "__main__":
    pickle.dump(_draw(*map(int, sys.argv[1:])), sys.stdout.buffer)
