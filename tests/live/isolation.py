"""A network namespace that holds loopback and nothing else."""

import fcntl
import shutil
import socket
import struct
import subprocess
import sys

UNSHARE_OPTIONS = ["--map-root-user", "--net"]
RUN_SECONDS = 1800
SIOCGIFFLAGS, SIOCSIFFLAGS, IFF_UP = 0x8913, 0x8914, 0x1
IFREQ = struct.Struct("16sH22x")  # an interface's name and flags


def require_support():
    need = "The live checks run the CLIs without a network, and need Linux's `unshare --map-root-user --net`"
    if not shutil.which("unshare"):
        sys.exit(f"{need}, which is not installed.")
    trial = subprocess.run(["unshare", *UNSHARE_OPTIONS, "true"], capture_output=True, text=True, timeout=30)
    if trial.returncode:
        sys.exit(f"{need}, which was refused: {trial.stderr.strip()}")


def run_module(module, *arguments):
    command = [shutil.which("unshare"), *UNSHARE_OPTIONS, sys.executable, "-m", module, *arguments]
    return subprocess.run(command, timeout=RUN_SECONDS).returncode


def start_loopback():
    """A new namespace has every interface down, which also tells it from a machine's own network."""
    with socket.socket() as control:
        if any(_flags(control, name) & IFF_UP for _, name in socket.if_nameindex()):
            sys.exit("This is not a new network namespace. Start with `nox -s live`.")
        fcntl.ioctl(control, SIOCSIFFLAGS, IFREQ.pack(b"lo", IFF_UP))


def _flags(control, interface):
    return IFREQ.unpack(fcntl.ioctl(control, SIOCGIFFLAGS, IFREQ.pack(interface.encode(), 0)))[1]
