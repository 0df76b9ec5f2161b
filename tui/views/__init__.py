"""Results as Rich renderables, shared by the commands and the screens."""
