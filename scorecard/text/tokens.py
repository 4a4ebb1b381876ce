"""Estimates tokens with no tokenizer. The estimate errs on the high side, so that what is said to fit does fit."""

import json
import re
from typing import Any

TEMPLATE_TOKENS = 200  # for the words with which a chat template offers tools and says how to call them

# Each match counts as one token. A tokenizer also cuts at these places, and then joins what it has often seen together.
_PIECE = re.compile(r" ?[A-Z]?[a-z]{1,8}| ?[A-Z]{1,2}| ?[!-/:-@\[-`{-~]{1,3}|\s{1,4}|.")


def tokens_in(text: str) -> int:
    """Small vocabularies spell other scripts out in bytes, so a Chinese character counts twice."""
    further_bytes = len(text.encode(errors="replace")) - len(text)
    return len(_PIECE.findall(text)) + further_bytes // 2


def tokens_in_json(value: Any) -> int:
    """Chat templates write JSON with a space after each comma and colon. A value too deep to write counts 0."""
    try:
        return tokens_in(json.dumps(value, ensure_ascii=False))
    except RecursionError:
        return 0
