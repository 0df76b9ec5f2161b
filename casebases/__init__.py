"""What a case is and where it is kept: schema, store, readers and cleaning."""
