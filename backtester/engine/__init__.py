"""From snapshots to money: when to decide, what a strategy scores, what is held, and what it is worth."""
