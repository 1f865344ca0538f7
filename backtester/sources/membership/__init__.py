"""Who was in the S&P 500 when, and under which symbols, from two public lists."""
