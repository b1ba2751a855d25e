from tests.cli.conftest import github, pem, shell, variables  # noqa: F401
