"""The toolsets, each one `Toolset` that is registered under the entry-point group `crewboard.toolsets`.

The process that workers are forked from imports them all, so each imports its heavy libraries on first use.
"""
