"""From traces, contracts and specs to a verdict and a counterexample."""
