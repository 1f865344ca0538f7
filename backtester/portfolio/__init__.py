"""From rankings to signed weights. Nothing here knows of money."""
