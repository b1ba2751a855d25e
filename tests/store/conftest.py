from tests.support.breakable import github, issue, module_stack, new_issue, stack  # noqa: F401
