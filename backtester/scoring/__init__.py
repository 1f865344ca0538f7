"""From snapshots to scores: when to decide, the strategy contract, and the walk forward."""
