"""Game records: SGF and HTTTX."""
