"""Reading a workflow file and expanding it into cards. Nothing here touches a board."""
