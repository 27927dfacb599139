"""What the benchmarks share: servers, a fake model, the replay and the report."""
