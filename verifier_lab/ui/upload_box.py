"""A box for uploads that states our limit. Streamlit's own line, in whole megabytes, is hidden by app.css."""

import math
from typing import Any

import streamlit as st

from verifier_lab.common.files import size_in_words
from verifier_lab.ui.visitor import workspace

MAX_UPLOAD_BYTES = 200_000_000  # an upload is held in memory


def upload_box(label: str, limit: int = MAX_UPLOAD_BYTES, **options: Any) -> Any:
    if in_class := workspace().limits:
        limit = min(limit, in_class.upload_bytes)
    label = f"{label}, up to {size_in_words(limit)}"
    return st.file_uploader(label, max_upload_size=math.ceil(limit / 10**6), **options)
