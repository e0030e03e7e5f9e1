"""Sending notices to chats and webhooks."""
