"""Many backtests of one config, and the price of having searched."""
