"""The SEC's EDGAR: companies' reports and 8-K filings, and who holds which symbol today."""
