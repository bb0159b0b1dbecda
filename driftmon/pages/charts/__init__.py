"""The geometry of the charts. Templates draw them as SVG, in percentages, so that each fills any width."""
