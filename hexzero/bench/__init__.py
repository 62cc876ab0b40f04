"""Throughput of this machine, stage by stage."""
