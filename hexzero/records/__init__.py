"""Game records: SGF, HTTTX, links, move lists and the HeXO site's JSON."""
