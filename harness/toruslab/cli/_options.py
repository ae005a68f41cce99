"""Options that several commands share."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from toruslab.base.errors import InputError

# The largest integers that every reader of JSON keeps exact.
_SEED_BITS = 53

_Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
hardware = click.option(
    "--hardware",
    default="local",
    show_default=True,
    metavar="NAME|FILE",
    help="A profile that limits the cores, memory and kernel. See `toruslab list hardware`.",
)
kernel = click.option(
    "--kernel", metavar="NAME", help="Force an instruction set: avx512, avx2, neon or portable."
)
memory = click.option(
    "--memory", metavar="SIZE", help="Use at most this much memory, such as 8GiB."
)
params = click.option(
    "--params",
    required=True,
    metavar="SET|FILE",
    help="A parameter set, such as lmss23/tfhe. See `toruslab list sets`.",
)
threads = click.option("--threads", default=1, show_default=True, help="Threads to use.")
seed = click.option(
    "--seed",
    type=int,
    default=lambda: secrets.randbits(_SEED_BITS),
    help="Decides all keys and inputs. Default: a random one, which the record names.",
)


def _each_key_once(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> object:
    first: dict[str, str] = {}
    for text in texts:
        if (earlier := first.setdefault(text.partition("=")[0].strip(), text)) != text:
            raise InputError(f"--set {text!r:.60} would override --set {earlier!r:.60}. Give one.")
    return texts


settings = click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_each_key_once,
    help="Change one parameter, as in rotation.levels=4. See `toruslab list keys`.",
)


def out(help: str, default: str | None = ".") -> _Decorator:
    folder = click.Path(file_okay=False, path_type=Path)
    return click.option(
        "--out", type=folder, default=default, show_default=True, metavar="DIR", help=help
    )


def table_reading(command: Callable[..., Any]) -> Callable[..., Any]:
    """How `--lut` is read."""
    array = click.option(
        "--array", metavar="NAME", help="The array or column to read, if the file has several."
    )
    radix = click.option(
        "--radix",
        type=click.Choice((2, 10, 16)),
        help="The radix of values without 0x or 0b. Default: 10.",
    )
    signed = click.option("--signed", is_flag=True, help="Numbers are in two's complement.")
    return array(radix(signed(command)))


def given(*names: str) -> list[str]:
    """Those of these options, such as `--samples`, that the command line has."""
    context = click.get_current_context()
    return [
        option.opts[0]
        for option in context.command.params
        if option.opts[0] in names
        and context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE
    ]


def refuse_unused(reason: str, *names: str) -> None:
    """No option is ignored."""
    if unused := given(*names):
        raise InputError(f"{reason}, so {unused[0]} would have no effect. Leave it out.")


def machine(command: Callable[..., Any]) -> Callable[..., Any]:
    """What a command that measures may use."""
    return threads(kernel(hardware(memory(command))))


PASSED = "toruslab.snakemake_arguments"


class _WorkflowCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Keeps what follows `--` for Snakemake; click would take it for targets."""
        end = args.index("--") if "--" in args else len(args)
        ctx.meta[PASSED] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])


def workflow_command(function: Callable[..., None]) -> click.Command:
    # A decorator of click's keeps the first function's help, so each command needs its own.
    epilog = "After --, arguments go to Snakemake."
    return click.command(cls=_WorkflowCommand, options_metavar="[OPTIONS]", epilog=epilog)(function)
