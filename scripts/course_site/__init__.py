"""The course as a static site. It needs no server, and loads nothing from another host."""
