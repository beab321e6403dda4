"""The pip route: generates the messages with the same CMakeLists.txt as colcon, on ROS wheels."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).parent.resolve()
SITE = Path("lib", f"python{sys.version_info.major}.{sys.version_info.minor}", "site-packages")
SCRATCH = tempfile.TemporaryDirectory()  # removed when the build's process ends


def standard_packages():
    """Yield a source folder for each standard message package that has no wheel."""
    for messages in sorted(ROOT.glob("interfaces/*/msg")):
        name = messages.parent.name
        source = Path(shutil.copytree(messages.parent, Path(SCRATCH.name, "source", name)))
        shutil.copy(ROOT / "interfaces/CMakeLists.txt", source)
        manifest = (ROOT / "package.xml").read_text().replace("<name>gaze_ros", f"<name>{name}")
        (source / "package.xml").write_text(re.sub(r"<exec_depend>.*", "", manifest))
        yield source


def build(source, prefix):
    import rosidl_adapter

    # pip builds in an environment of its own, so ROS is found from one of its modules.
    ros = str(Path(rosidl_adapter.__file__).parents[4])
    environment = {**os.environ, "AMENT_PREFIX_PATH": ros, "CMAKE_PREFIX_PATH": ros}
    folder = tempfile.mkdtemp(dir=SCRATCH.name)
    settings = {
        "BUILD_TESTING": "OFF",
        "CMAKE_INSTALL_PREFIX": prefix,
        "Python3_EXECUTABLE": sys.executable,
        "PYTHON_INSTALL_DIR": SITE,
        "PACKAGE": source.name,
        "HELPERS": ROOT / "cmake",
    }
    defines = [f"-D{name}={value}" for name, value in settings.items()]
    configure = ["-S", source, "-B", folder, "-G", "Ninja", *defines]
    for arguments in (configure, ["--build", folder], ["--install", folder, "--strip"]):
        subprocess.run(["cmake", *arguments], env=environment, check=True)


def is_wanted(path):
    """Leave out what only C++ builds need, and what setuptools installs itself."""
    if path.parts[0] in ("include", "bin") or path.suffix in (".c", ".pyc"):
        return False
    ours = path.is_relative_to(SITE) and (ROOT / path.relative_to(SITE)).exists()
    return not ours and ".egg-info" not in str(path)


class BuildMessages(build_ext):
    def run(self):
        prefix = Path(SCRATCH.name, "install")
        for source in (ROOT, *standard_packages()):
            build(source, prefix)
        for file in prefix.rglob("*"):
            if file.is_file() and is_wanted(target := file.relative_to(prefix)):
                self.distribution.data_files.append((str(target.parent), [os.path.relpath(file)]))
        if self.editable_mode:  # an editable wheel would leave the data files out
            self.run_command("install_data")

    def get_outputs(self):
        return []

    def get_output_mapping(self):
        return {}


# An extension without sources makes the wheel platform-specific, and has BuildMessages run.
setup(
    ext_modules=[Extension("gaze_ros._messages", [])],
    data_files=[],
    cmdclass={"build_ext": BuildMessages},
)
