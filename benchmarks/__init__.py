"""What a sweep costs beside other harnesses. Run `python -m benchmarks`; docs/performance.md has the method."""
