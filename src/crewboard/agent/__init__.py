"""The built-in agent: model set-up, prompt, loop and toolsets."""
