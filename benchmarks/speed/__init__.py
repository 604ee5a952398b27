"""The benchmarks behind the manual's page on performance."""
