"""The built-in strategies and their configs. They use the public API only, as yours would."""
