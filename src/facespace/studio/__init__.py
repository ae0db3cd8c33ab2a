"""A front end in the browser, served to this computer alone."""
