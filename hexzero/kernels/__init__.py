"""The network's graph operations, in plain torch, on the native CPU kernels and in Triton."""
