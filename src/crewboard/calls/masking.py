"""Remarks, for the dashboard."""

from crewboard.access.remarks import remarks as remarks
