"""Tries each fast path against plain torch, in a child process that is free to crash."""
