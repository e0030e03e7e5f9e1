"""Hosts of one fleet on this machine, each with a home of its own."""

from contextlib import suppress

import psutil

from crewboard import Board


class Host:
    """Its settings are in its gateway's environment alone, as they are in a container."""

    def __init__(self, kanban, home, variables):
        self._kanban, self.variables = kanban, {**variables, "KANBAN_HOME": str(home)}
        self.board = Board(home=home, private=variables)
        self.name = self.board.home.host

    def __call__(self, *arguments):
        return self._kanban(*arguments, env=self.variables)

    def start(self, *arguments):
        self.gateway = self._kanban.gateway(*arguments, env=self.variables)

    def kill(self):
        """As a power cut does: everything stops before anything can notice."""
        frozen = []
        while found := {root := psutil.Process(self.gateway.pid), *root.children(recursive=True)} - {*frozen}:
            for process in found:
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
            frozen += found
        for process in frozen:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.gateway.wait()
