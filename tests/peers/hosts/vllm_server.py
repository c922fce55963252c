"""Runs `vllm serve` on the CPU and the loopback address, with both parts of the plug-in."""

import contextlib
import os
import pathlib
import signal
import socket
import subprocess
import sys
import time

import openai

ENVIRONMENT = {
    "TOKENDRAW_VLLM": "1",
    "VLLM_TARGET_DEVICE": "cpu",
    "TRITON_INTERPRET": "1",
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",  # The one worker then runs in the engine's process.
    "CUDA_VISIBLE_DEVICES": "",
    "OMP_NUM_THREADS": "1",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "VLLM_HOST_IP": "127.0.0.1",
    "VLLM_LOOPBACK_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "VLLM_EXECUTE_MODEL_TIMEOUT_SECONDS": "1800",
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}
FLAGS = (
    "--host 127.0.0.1 --enforce-eager --dtype float32 --max-model-len 512 --max-num-seqs 16 "
    '--kv-cache-memory-bytes 134217728 -cc {"custom_ops":["none"]} '
    "--logits-processors tokendraw.vllm:LogitsProcessor"
).split()
PATIENCE = 1200  # seconds


def environment(folder):
    """Under which vLLM finds cpu_shim.py as an installed plug-in."""
    record = folder / "cpu_shim-0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: cpu_shim\nVersion: 0\n")
    (record / "entry_points.txt").write_text("[vllm.general_plugins]\ncpu_shim = cpu_shim:register\n")
    paths = [str(folder), str(pathlib.Path(__file__).parent), os.environ.get("PYTHONPATH")]
    return {**os.environ, **ENVIRONMENT, "PYTHONPATH": os.pathsep.join(filter(None, paths))}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until_ready(client, server):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(openai.APIConnectionError):
            return client.models.list()
        time.sleep(1)
    raise RuntimeError("vLLM did not start")


@contextlib.contextmanager
def serve(model, flags, folder):
    """Gives a client. The server's log is in `folder`, and its end is printed after a failure."""
    port = free_port()
    log = folder / "server.log"
    command = [pathlib.Path(sys.executable).with_name("vllm"), "serve", model, "--port", str(port)]
    with log.open("w") as output:
        server = subprocess.Popen(
            [*command, *FLAGS, *flags],
            env=environment(folder),
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    try:
        url = f"http://127.0.0.1:{port}/v1"
        with openai.OpenAI(base_url=url, api_key="unused", timeout=PATIENCE, max_retries=0) as client:
            wait_until_ready(client, server)
            yield client
    except BaseException:
        print(*log.read_text().splitlines()[-150:], sep="\n")
        raise
    finally:
        server.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            server.wait(30)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
