"""Moving a Hermes home's boards and profiles into this one."""
