"""What several rules need to know about Digitorn apps."""

from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import listing
from memoryhub.runtimes.digitorn.app import App, RejectedApp
from memoryhub.runtimes.digitorn.exposure import outside_inputs
from memoryhub.runtimes.survey import Survey

_OFF = frozenset(
    {"off", "no", "n", "none", "null", "nil", "false", "disable", "disabled", "never", "0", "~", ""}
)
_ON = frozenset({"auto", "on", "yes", "y", "true", "enable", "enabled", "default", "1"})


def python_apps(survey: Survey) -> list[App]:
    return [app for app in survey.readers_of(App) if not app.manifest.is_for_go]


def go_apps(survey: Survey) -> list[App]:
    return [app for app in survey.readers_of(App) if app.manifest.is_for_go]


def memory_value(app: App) -> str:
    return str(app.manifest.memory_setting.value)


def meant_value(value: str) -> str | None:
    """The real spelling of a `project_memory` that only looks like a switch."""
    word = value.strip().lower()
    return None if value in ("", "auto") else "" if word in _OFF else "auto" if word in _ON else None


def assumption(app: App | RejectedApp) -> str:
    """A sentence to add to a finding that stands only if a guess at the app's runtime is right."""
    if app.choice is None or not app.choice.is_doubtful:
        return ""
    runtime = "Go" if app.choice.is_go else "Python"
    return (
        f" MemoryHub takes it for a {runtime} app, because {app.choice.reason}."
        " If that is wrong, say so on the app's page, or under [runtimes] in the --config file."
    )


def uses_root(app: App) -> bool:
    return app.uses_root


def exposure(app: App, raised: Severity) -> tuple[Severity | None, str]:
    """The severity, and a sentence to add, if outsiders can talk to the app."""
    inputs = outside_inputs(app.manifest)
    return (raised, f" Outsiders reach {app.name} through its {listing(inputs)}.") if inputs else (None, "")
