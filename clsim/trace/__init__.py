"""What ran, as tables: the one form that every reader fills and every import starts from."""
