"""Reports for the terminal, for scripts and for the browser, built from results alone."""
