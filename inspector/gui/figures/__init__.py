"""Charts and token views as drawings that can be put on the screen, or in an SVG, PDF or PNG file."""
