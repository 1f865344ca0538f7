"""From numbers to pages and terminal text. Nothing here computes a result."""
