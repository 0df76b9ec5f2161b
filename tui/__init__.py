"""All that is drawn in a terminal: commands, screens and widgets."""
