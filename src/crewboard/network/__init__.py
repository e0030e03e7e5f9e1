"""The way out of this machine: which proxy a destination takes, and the clients that go that way."""
