"""What does a run's work: the built-in agent, a command, or an outside agent over ACP."""
