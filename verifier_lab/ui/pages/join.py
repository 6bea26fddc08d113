"""The classroom's address, large enough for the back row."""

import html

import segno
import streamlit as st

from verifier_lab.ui import visitor


def show() -> None:
    assert visitor.classroom
    url = f"{visitor.classroom.url}/vote"
    code = segno.make(url).png_data_uri(scale=16, border=3)
    st.html(
        f'<div style="text-align: center"><p style="font-size: min(4rem, 7vw); font-weight: 700; margin: 0">'
        f'{html.escape(url)}</p><img src="{code}" alt="QR code of the address" style="width: min(68vh, 90vw)">'
        "<p>Join the same network as this computer. Your work is kept until the instructor ends the class.</p></div>"
    )
    if visitor.leads():
        st.html('<p style="text-align: center"><a href="/class/votes.csv" download>Download the votes (CSV)</a></p>')
