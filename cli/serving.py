"""`newsbayes serve`, whose options are generated from the fields of `Settings`."""

from dataclasses import Field, fields
from inspect import Parameter, Signature
from typing import Annotated, Any

from typer import Context, Option

from newsbayes.api.settings import Settings


def serve(context: Context, **options: object) -> None:
    """Run the HTTP service. Each option is also a variable, such as NEWSBAYES_PORT."""
    from newsbayes.api.server import run_server

    run_server({name: value for name, value in options.items() if _is_explicit(context, name)})


def _is_explicit(context: Context, name: str) -> bool:
    """Return whether the option `name` was on the command line, and so overrides its variable."""
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def _build_parameter(setting: Field[Any]) -> Parameter:
    """Return the Typer parameter for one field of `Settings`."""
    value_type = list[str] | None if setting.default == () else setting.type
    default = None if setting.default in ((), "") else setting.default
    annotation = Annotated[value_type, Option(**setting.metadata)]  # type: ignore[valid-type]
    return Parameter(setting.name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


_PARAMETERS = [
    Parameter("context", Parameter.POSITIONAL_OR_KEYWORD, annotation=Context),
    *map(_build_parameter, fields(Settings)),
]
# Typer reads a command's options from these two attributes.
serve.__signature__ = Signature(_PARAMETERS)  # type: ignore[attr-defined]
serve.__annotations__ = {parameter.name: parameter.annotation for parameter in _PARAMETERS}
