"""Build the messages that the node publishes and that have no wheel, into the running ROS 2 environment.

The layouts are those of vision_msgs 4 and ros-sports/soccer_interfaces.
"""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

PACKAGES = {
    "vision_msgs": {
        "Point2D": "float64 x; float64 y",
        "Pose2D": "Point2D position; float64 theta",
        "BoundingBox2D": "Pose2D center; float64 size_x; float64 size_y",
        "ObjectHypothesis": "string class_id; float64 score",
        "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis; geometry_msgs/PoseWithCovariance pose",
        "Detection2D": "std_msgs/Header header; ObjectHypothesisWithPose[] results; BoundingBox2D bbox; string id",
        "Detection2DArray": "std_msgs/Header header; Detection2D[] detections",
    },
    "soccer_vision_attribute_msgs": {"Confidence": "float32 confidence -1"},
    "soccer_vision_2d_msgs": {
        "Ball": "vision_msgs/BoundingBox2D bb; vision_msgs/Point2D center;"
        " soccer_vision_attribute_msgs/Confidence confidence",
        "BallArray": "std_msgs/Header header; Ball[] balls",
    },
}

MANIFEST = """<package format="3">
<name>{name}</name><version>0.0.0</version><description>For tests</description><license>MIT</license>
<maintainer email="nobody@example.org">ballhawk</maintainer>
<member_of_group>rosidl_interface_packages</member_of_group>
</package>
"""
PROJECT = """cmake_minimum_required(VERSION 3.20)
project({name})
foreach(package ament_cmake rosidl_default_generators {needs})
  find_package(${{package}} REQUIRED)
endforeach()
# The wheels name include folders of the machine that built them.
get_directory_property(targets IMPORTED_TARGETS)
foreach(target ${{targets}})
  get_target_property(folders ${{target}} INTERFACE_INCLUDE_DIRECTORIES)
  set(present "")
  foreach(folder ${{folders}})
    if(EXISTS ${{folder}})
      list(APPEND present ${{folder}})
    endif()
  endforeach()
  set_target_properties(${{target}} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${{present}}")
endforeach()
rosidl_generate_interfaces({name} {files} DEPENDENCIES {needs})
ament_package()
"""


def build(name: str, messages: dict[str, str], source: Path) -> None:
    (source / "msg").mkdir()
    for message, fields in messages.items():
        (source / "msg" / f"{message}.msg").write_text(fields.replace("; ", "\n") + "\n")
    needs = " ".join(sorted(set(re.findall(r"(\w+)/", " ".join(messages.values())))))
    files = " ".join(f"msg/{message}.msg" for message in messages)
    (source / "package.xml").write_text(MANIFEST.format(name=name))
    (source / "CMakeLists.txt").write_text(PROJECT.format(name=name, needs=needs, files=files))
    options = {
        "CMAKE_INSTALL_PREFIX": sys.prefix,
        "Python3_EXECUTABLE": sys.executable,
        "Python3_INCLUDE_DIR": sysconfig.get_path("include"),
        "BUILD_TESTING": "OFF",
    }
    environment = os.environ | {"CMAKE_PREFIX_PATH": sys.prefix, "AMENT_PREFIX_PATH": sys.prefix}
    configure = ["cmake", "-GNinja", "-Bbuild", *(f"-D{key}={value}" for key, value in options.items())]
    for command in (configure, ["ninja", "-Cbuild", "install"]):
        done = subprocess.run(command, cwd=source, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stdout[-4000:] + done.stderr[-4000:])


if __name__ == "__main__":
    for name, messages in PACKAGES.items():
        with tempfile.TemporaryDirectory() as folder:
            build(name, messages, Path(folder))
