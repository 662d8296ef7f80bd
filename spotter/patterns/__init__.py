"""Where else a logo, stamp or figure occurs."""
