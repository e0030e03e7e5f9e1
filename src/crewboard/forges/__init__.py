"""GitHub and Gitea behind one interface, `forge.Forge`. Nothing here knows of the board."""
