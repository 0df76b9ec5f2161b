"""Groups of cases, steered by an expert's must-links and cannot-links."""
