"""What a sweep costs beside other harnesses. Run `python -m benchmarks`. The method is in the reference manual."""
