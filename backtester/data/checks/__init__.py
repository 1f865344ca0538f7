"""What can be wrong with a dataset: a fault stops a run, a blemish may be real and stops nothing."""
