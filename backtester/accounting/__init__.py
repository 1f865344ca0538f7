"""From weights to money. Nothing here knows of scores."""
