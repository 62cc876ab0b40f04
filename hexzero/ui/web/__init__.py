"""The browser game and the HeXO bot API."""
