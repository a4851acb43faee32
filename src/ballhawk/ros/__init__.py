"""The ROS nodes. ROS 1 and ROS 2 differ only in their `Bus`. Importing this package needs neither."""

import os
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ballhawk.core import BallhawkError

LAUNCH_FILE = Path(__file__).with_name("ballhawk.launch.xml")

_CLIENTS = {"2": "rclpy", "1": "rospy"}


def run(arguments: Sequence[str], parameters: Mapping[str, Any], *, classifier: bool = False) -> None:
    """Run the ball node, or the patch classifier's, until it is interrupted.

    Args:
        arguments: ROS's own command-line arguments.
        parameters: values that take precedence over those which ROS supplies.
    """
    sourced = os.environ.get("ROS_VERSION")
    version = next((key for key, client in _CLIENTS.items() if sourced in (key, None) and find_spec(client)), None)
    if version is None:
        raise BallhawkError(
            "this Python cannot import rclpy or rospy: source ROS's setup file, and install ballhawk in a venv made"
            " from ROS's Python with --system-site-packages"
        )
    from ballhawk.ros.classifier import ClassifierNode
    from ballhawk.ros.node import BallNode

    name, node = ("patch_classifier", ClassifierNode) if classifier else ("ballhawk", BallNode)
    with import_module(f"ballhawk.ros.ros{version}").connect(name, arguments, parameters) as bus:
        node(bus).run()
