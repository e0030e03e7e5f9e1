"""Loading a backup or an export. All of it is unpacked, checked and loaded before anything in the home is touched."""
