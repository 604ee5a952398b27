"""Starts and stops a vLLM server beside the service."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from pydantic import SecretStr

from app.errors import BackendError, InvalidSettings
from app.settings import ServerSettings, how_to_install

_STOP_SECONDS = 30
_FLAGS = (
    "--enable-prefix-caching",
    "--enable-prompt-tokens-details",
    # Variants share whole blocks only, and the default block on a CPU is 128 tokens.
    "--block-size=32",
)


@contextmanager
def launch_vllm(model: str, extra_flags: Sequence[str]) -> Iterator[ServerSettings]:
    """Runs vLLM on a free loopback port with a new API key. `extra_flags` override defaults."""
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    program = shutil.which("vllm", path=search_path)
    if program is None:
        raise InvalidSettings(f"--launch-vllm needs the extra `vllm`: {how_to_install('vllm')}.")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    key = secrets.token_urlsafe()
    process = subprocess.Popen(
        [program, "serve", model, "--host=127.0.0.1", f"--port={port}", *_FLAGS, *extra_flags],
        env={**os.environ, "VLLM_API_KEY": key, "VLLM_NO_USAGE_STATS": "1"},
        stdout=sys.stderr,
        # Ctrl-C then reaches only the service, which stops its work before it stops vLLM.
        start_new_session=True,
    )
    try:
        url = f"http://127.0.0.1:{port}"
        _wait_until_healthy(url, process)
        yield ServerSettings(url=url, api_key=SecretStr(key))
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_STOP_SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _wait_until_healthy(url: str, process: "subprocess.Popen[bytes]") -> None:
    # No deadline: a first start may download weights for an hour.
    with httpx.Client(trust_env=False) as client:
        while process.poll() is None:
            with suppress(httpx.HTTPError):
                if client.get(f"{url}/health").is_success:
                    return
            time.sleep(0.5)
    raise BackendError(f"vLLM stopped with exit code {process.returncode}. Its log is above.")
