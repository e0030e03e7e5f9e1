"""The rules of the board, each beside its SQL. Every function works inside the transaction it is given."""
