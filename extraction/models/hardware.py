"""This machine's GPU and its speed, found without loading torch."""

import re
import shutil
import subprocess
from functools import cache
from importlib.util import find_spec
from os import cpu_count, environ
from pathlib import Path

OLDEST_CARD = {12: 7.0, 13: 7.5}  # the compute capability that torch's build for each CUDA needs
# Tokens a second, in steps that train every weight. A core is a hardware thread; the GPU's is a guess.
CORE_WITH_BF16, CORE_WITHOUT, GPU = 400, 130, 10_000
USEFUL_CORES = 8


def _cuda_of_torch() -> int | None:
    spec = find_spec("torch")
    source = Path(spec.origin).with_name("version.py").read_text() if spec and spec.origin else ""
    found = re.search(r"(?m)^cuda\b.*= *['\"](\d+)", source)
    return int(found[1]) if found else None


@cache
def gpu_name() -> str | None:
    """Name the GPU that training would use here. None: it would use the CPU."""
    cuda, program = _cuda_of_torch(), shutil.which("nvidia-smi")
    first = environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0].strip()
    if not cuda or not program or first in ("", "-1"):
        return None
    query = [program, f"--id={first}", "--query-gpu=name,compute_cap", "--format=csv,noheader"]
    try:
        answer = subprocess.run(query, capture_output=True, text=True, check=True, timeout=10).stdout
        name, _comma, capability = answer.strip().rpartition(",")
        return name if float(capability) >= OLDEST_CARD.get(cuda, max(OLDEST_CARD.values())) else None
    except (OSError, ValueError, subprocess.SubprocessError):
        return None


@cache
def usual_speed() -> float:
    """Guess how much of `training.estimate`'s work this machine does in a second."""
    if gpu_name():
        return GPU
    flags = Path("/proc/cpuinfo")
    has_bf16 = flags.exists() and "avx512_bf16" in flags.read_text()
    return (CORE_WITH_BF16 if has_bf16 else CORE_WITHOUT) * min(cpu_count() or 1, USEFUL_CORES)
