"""What mycomodel costs beside other Python clients. Run `python -m benchmarks --help`."""
