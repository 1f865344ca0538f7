"""The Python API: one module for each thing that a user can ask for."""
