"""A Ray cluster of two test hosts: network namespaces that are joined by a cable, and have no way out."""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

NEAR, FAR = "192.0.2.1", "192.0.2.2"
ADDRESS = f"{NEAR}:6379"
_OWN_PROCESSES = ("--pid", "--fork", "--kill-child")
"""All of a host's processes end with the one that started them."""
_SETTINGS = {
    # Otherwise Ray finds its own address by asking for a route to a public one.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "500",
    "RAY_health_check_failure_threshold": "3",
    "RAY_raylet_start_wait_time_s": "120",
}


def on_near_host(module: str, *arguments: object) -> "subprocess.CompletedProcess[str]":
    """Run a module on the first host, where it may start `two_nodes`."""
    root = Path(__file__).resolve().parents[1]
    sealed = ["unshare", "--map-root-user", "--net", "--mount-proc", *_OWN_PROCESSES]
    paths = {"PYTHONPATH": str(root), "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
    token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    command = [*sealed, "sh", "-ec", 'ip link set lo up; "$@"', "-", sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | _SETTINGS | paths | token, cwd=root, capture_output=True, text=True)


@contextmanager
def two_nodes() -> Iterator[Callable[[], None]]:
    """Each has one CPU, and its address in `TEST_HOST`. Gives a function that kills all processes on the far one."""
    if subprocess.run(["ip", "route"], capture_output=True, check=True).stdout:
        raise SystemExit("error: Ray runs only in a network namespace of its own. Start this with `on_near_host`.")
    with ExitStack() as stack:

        def start(*command: str, **options: int) -> "subprocess.Popen[bytes]":
            process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, **options))  # type: ignore[call-overload]
            stack.callback(process.kill)
            return process

        holder = start("unshare", "--net", "sh", "-c", "echo; read _", stdin=subprocess.PIPE)
        assert holder.stdout
        holder.stdout.readline()
        there = ["nsenter", "--target", str(holder.pid), "--net"]
        cable = f"ip link add name near type veth peer name far netns {holder.pid}"
        for prefix, name, host, first in (([], "near", NEAR, cable), (there, "far", FAR, "ip link set lo up")):
            steps = f"{first}; ip addr add {host}/24 dev {name}; ip link set {name} up"
            subprocess.run([*prefix, "sh", "-ec", steps], check=True)
        folder = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        node = sys.executable, "-m", __name__
        head = start(*node, NEAR, "--head", "--temp-dir", folder)
        _await(head)
        _await(far := start(*there, "unshare", *_OWN_PROCESSES, *node, FAR, "--address", ADDRESS))
        yield far.kill


def _await(node: "subprocess.Popen[bytes]") -> None:
    assert node.stdout
    if b"ready\n" not in iter(node.stdout.readline, b""):
        raise SystemExit("error: a Ray node did not start.")


def _node(host: str, *options: str) -> None:
    """`ray start`, without the process that reports usage: even when that is off, it asks clouds where it runs."""
    os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "TEST_HOST": host}
    from ray._private import node, ray_constants, services
    from ray.scripts.scripts import start

    node.Node.start_api_server = lambda *_, **__: None  # type: ignore[method-assign]
    ray_constants.ENABLE_RAY_CLUSTER, services.node_ip_address_from_perspective = True, lambda *_: host  # type: ignore[attr-defined]
    sizes = "--num-cpus", "1", "--num-gpus", "0", "--object-store-memory", "200000000"
    start(["--node-ip-address", host, *sizes, *options], standalone_mode=False)
    print("ready", flush=True)
    time.sleep(86_400)


if __name__ == "__main__":
    _node(*sys.argv[1:])
