"""`app`: the Streamlit app."""

import click

from verifier_lab.errors import BadInput


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), metavar="N", help="Default: 8501, or the next that is free.")
@click.option("--classroom", is_flag=True, help="Serve the local network. Nobody there can start Claude Code.")
@click.option("--address", metavar="IP", help="With --classroom, listen on this address alone.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option("--lab", "lab_folder", metavar="DIR", help="Open on this lab, not on the lesson.")
def app(lab_folder: str | None, port: int | None, classroom: bool, address: str | None, no_browser: bool) -> int:
    """Open the app. This is the default command."""
    if address and not classroom:
        raise BadInput("--address needs --classroom: with live runs on, the app listens on this machine alone.")
    from verifier_lab.ui.hosting import serve  # here, so that --help does not load Streamlit

    serve(port, classroom=classroom, address=address, open_browser=not no_browser, lab=lab_folder)
    return 0
