from tests.shell.conftest import command, folder  # noqa: F401
