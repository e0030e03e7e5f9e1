"""The board from chat: messages in, notices out."""
