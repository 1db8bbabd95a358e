"""Running benchmarks and reporting on them."""
