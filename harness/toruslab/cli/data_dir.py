"""`toruslab data-dir`"""

import click

from toruslab.base.data import SHIPPED


@click.command()
def command() -> None:
    """Print the folder with the Snakefile, notebooks and reference run.

    It is the checkout, or a folder in the installed package. Copy what you want to change:

    \b
        snakemake --snakefile "$(toruslab data-dir)/Snakefile" --cores 4
        cp -r "$(toruslab data-dir)"/{notebooks,docs} .
        cp -r "$(toruslab data-dir)"/{results,tables} .   # for `reproduce --redraw`
    """
    click.echo(SHIPPED)
