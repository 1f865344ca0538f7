"""Looking at what a fetch did."""


def outcome(fetched, service):
    return next(outcome for outcome in fetched.outcomes if outcome.service == service)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
