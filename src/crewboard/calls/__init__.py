"""How a verb is declared, parsed and invoked."""
