"""What the benchmarks share: their workloads, a thin client and a table printer."""
