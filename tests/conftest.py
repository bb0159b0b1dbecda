pytest_plugins = ["tests.servers", "tests.project", "tests.daily", "tests.web.site"]
