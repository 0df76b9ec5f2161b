"""Reading one line of plain text as a query, from the base's own words."""
