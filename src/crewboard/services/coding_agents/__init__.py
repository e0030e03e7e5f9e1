"""The known coding agents on this host: their programs, their own home folders and the user's login."""
