"""The HTML pages. Pure: each is a function of what the API would answer."""
