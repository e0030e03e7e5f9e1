"""What a chat message reads and changes on the board."""
