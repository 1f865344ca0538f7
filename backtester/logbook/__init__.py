"""Every try of a project, and what their number does to the best."""
