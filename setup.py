"""Installs the library and the command. ROS is not needed."""

from setuptools import find_packages, setup

setup(
    name="spatial-memory",
    version="0.1.0",
    description="A robot's long-term memory of places and things, from posed RGB-D",
    license="Apache-2.0",
    python_requires=">=3.10",  # A node has to run on the Python of its ROS release, and Humble's is 3.10.
    packages=find_packages(include=["memory_nodes*"]),
    package_data={"memory_nodes": ["py.typed", "**/*.csv", "**/*.sql", "demo/*.mcap", "demo/*.md"]},
    entry_points={"console_scripts": ["spatial-memory = memory_nodes.frontends.cli:main"]},
    install_requires=[
        "filelock>=3.12",
        "huggingface-hub>=1",
        "lz4>=4",
        "markdown-it-py>=3",
        "mcap>=1.1",
        "mcp>=2",
        "networkx>=3",
        "nncf>=2.16",
        "numba>=0.59",
        "numpy>=1.24",
        "opencv-python-headless>=4.8",
        "openvino>=2025.1",
        "pillow>=10.1",
        "pydantic>=2.5",
        "rapidfuzz>=3",
        "requests>=2.28",
        "rich>=13",
        "rosbags>=0.10",
        "scipy>=1.10",
        "tokenizers>=0.22",
        "torch>=2.6",
        "transformers>=5",
        "typer>=0.12",
        "viser>=1.1,<1.2",
        "zstandard>=0.20",
    ],
    extras_require={
        "ray": ["ray>=2.40"],
        "peers": ["emem>=0.3", "octomap-python>=1.10"],
        "dev": [
            *("hypothesis", "import-linter", "matplotlib>=3.7", "mypy", "psutil", "pytest", "pyyaml", "ruff"),
            *("playwright", "pytest-xdist", "types-PyYAML"),
            # Neither has a build for Python 3.15, which is why .python-version names 3.14.
            "open3d>=0.19; platform_machine == 'x86_64' and python_version < '3.15'",
            "ray>=2.40; python_version < '3.15'",
        ],
    },
)
