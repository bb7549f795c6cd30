"""gpu_peer.py INDEX: PyTorch's rates on one CUDA device, as JSON, under the names of our scores."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial

import torch

N, ELEMENTS, SENT = 8192, 1 << 27, 1 << 24  # as in matmul and memory


def rate(work: float, call: Callable[[], object]) -> float:
    """Billions of WORK a second, sustained for a second."""
    call()
    torch.cuda.synchronize()
    calls, start = 0, time.perf_counter()
    while time.perf_counter() - start < 1:
        for _ in range(10):
            call()
        torch.cuda.synchronize()
        calls += 10
    return calls * work / (time.perf_counter() - start) / 1e9


torch.cuda.set_device(int(sys.argv[1]))
rates = {}
types = {"fp64": "float64", "fp32": "float32", "tf32": "float32", "fp16": "float16", "bf16": "bfloat16"}
for name, kind in types.items():
    torch.backends.cuda.matmul.allow_tf32 = name == "tf32"
    a, b, c = (torch.randn(N, N, dtype=getattr(torch, kind), device="cuda") for _ in range(3))
    rates[name] = rate(2 * N**3, partial(torch.mm, a, b.T, out=c))
a, b, c = (torch.randn(ELEMENTS, dtype=torch.float64, device="cuda") for _ in range(3))
host = torch.randn(SENT, dtype=torch.float64).pin_memory()
rates["copy"] = rate(16 * ELEMENTS, partial(c.copy_, a))
rates["triad"] = rate(24 * ELEMENTS, partial(torch.add, a, b, alpha=3, out=c))
rates["to_device"] = rate(8 * SENT, partial(a[:SENT].copy_, host))
rates["from_device"] = rate(8 * SENT, partial(host.copy_, a[:SENT]))
print(json.dumps(rates))
