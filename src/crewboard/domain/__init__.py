"""States, the transition table, records, errors and the clock. No I/O."""
