"""From money to numbers, and how far they can be believed."""
