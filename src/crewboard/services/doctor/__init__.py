"""The checks of `kanban doctor`, a file for each area. `checkup` runs them."""
