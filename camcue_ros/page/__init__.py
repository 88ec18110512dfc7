"""The page in the browser, on viser."""
