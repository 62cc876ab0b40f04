"""The browser, the terminal and the engine protocols."""
