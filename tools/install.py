"""What `./run` installs into its virtual environment, and builds. It runs there, with only the standard library."""

import os
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CPU_TORCH = "https://download.pytorch.org/whl/cpu"
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
# Python compiles what it imports. Compiling all of torch and SciPy beforehand would take most of the install.
INSTALL = [*PIP, "install", "--no-compile", "--constraint", str(ROOT / "requirements.txt")]


def has_own_index(pip_settings: str) -> bool:
    """Say whether `pip config list` names a source of packages. Then no other may be used."""
    names = (line.partition("=")[0].rpartition(".")[2] for line in pip_settings.splitlines())
    return any(name in ("index-url", "extra-index-url", "no-index") for name in names)


def _has_nvidia_gpu() -> bool:
    tool = shutil.which("nvidia-smi")
    return bool(tool) and subprocess.run([str(tool), "-L"], capture_output=True).returncode == 0


def steps(*, dev: bool, platform: str, gpu: bool, pip_settings: str) -> list[list[str]]:
    """List pip's commands. On Linux, PyPI's torch brings gigabytes of CUDA, which only an NVIDIA GPU can use."""
    cpu_torch = platform == "linux" and not gpu and not has_own_index(pip_settings)
    first = [[*INSTALL, "--no-deps", "--index-url", CPU_TORCH, "torch"]] if cpu_torch else []
    return [*first, [*INSTALL, "babel", "--editable", f"{ROOT}[dev]" if dev else str(ROOT)]]


def _install(dev: bool) -> None:
    settings = subprocess.run([*PIP, "config", "list"], capture_output=True, text=True).stdout
    *torch, rest = steps(dev=dev, platform=sys.platform, gpu=_has_nvidia_gpu(), pip_settings=settings)
    if torch and subprocess.run([*torch[0], "--retries=1", "--timeout=20"], stdout=sys.stderr).returncode:
        print(
            "PyTorch's CPU build could not be had, so its CUDA build follows: several gigabytes.",
            file=sys.stderr,
        )
    if subprocess.run(rest, stdout=sys.stderr, env=os.environ | {"QUANDIAN_BUILDS_ASSETS": "1"}).returncode:
        sys.exit("The packages could not be installed. Run ./run again once the cause above is mended.")


def main() -> None:
    dev, stamp = "--dev" in sys.argv, Path(sys.prefix, "installed")
    wanted = str(
        zlib.crc32(
            b"".join(
                [
                    bytes(ROOT),
                    *((ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.txt")),
                ]
            )
        )
    )
    assets = [sys.executable, str(ROOT / "tools/assets.py"), *(["--dev"] if dev else [])]
    if not stamp.exists() or stamp.read_text() not in (f"{wanted} dev", f"{wanted} dev" if dev else wanted):
        print("Installing Quandian's packages. The first time, this takes a few minutes.", file=sys.stderr)
        with subprocess.Popen([*assets, "--frontend"]):  # beside pip; if it fails, the run below says why
            _install(dev)
        stamp.write_text(f"{wanted} dev" if dev else wanted)
    sys.exit(subprocess.run(assets).returncode)


if __name__ == "__main__":
    main()
