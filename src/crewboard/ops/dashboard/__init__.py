"""The queries behind the dashboard's views."""
