from tests.shell.conftest import command, folder

__all__ = ["command", "folder"]
