"""Signals judged apart from any one portfolio: their ICs, their spreads, and what they add to known ones."""
