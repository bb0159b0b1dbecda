"""Results as HTML with charts in SVG, for the daemon's pages and for reports alike. No page needs a script."""
