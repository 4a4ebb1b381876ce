"""What a sweep costs beside other harnesses. Run `python -m benchmarks`; docs/reference/performance.md has the method."""
