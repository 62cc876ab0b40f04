"""The names of devices, and of the fast paths that a run can do without."""

from typing import Literal

DEVICE_PATTERN = r"^(auto|cpu|mps|cuda(:\d+)?)$"

# docs/gpu.md says what each one is, and what stands in for it.
FastPath = Literal[
    "cpu_kernels", "simd", "avx512", "fixed_point", "int8", "bf16", "fp16", "triton", "cuda_graphs"
]
