"""Takes the marks of Markdown and LaTeX out of a text, and leaves what a reader of the rendered text would see."""

import re

# Each pattern with its replacement, in the order in which they apply.
_MARKS = {
    # The dollar signs round a formula touch it, unlike those of "$5 or $6".
    r'(?a)(?<![\w\\$])(\$\$?)(?=\S)((?:\\.|[^$\\"\n])++)(?<=\S)\1(?!\w| \d)': r"\2",
    r"\\[()\[\]!]": "",
    r"\{([,.])\}": r"\1",
    r"(?<=\d)\\,(?=\d{3}(?!\d))": "\u202f",
    r"\\[,;: ]|(?<=\d)~(?=\\)|(?<=\d)(?=\\(?:text|mathrm)\{[^\W\d])": " ",
    r"\\(?:times|cdot)(?![a-z])": "\N{MULTIPLICATION SIGN}",
    r"\^\{?\\circ\}?": "°",
    r"\^\{([^{}]*)\}": r"^\1",
    r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}": r"\1/\2",
    # Markdown's emphasis, code marks and escapes. The marks in 2*3, 2**3 and snake_case are none of these.
    r"\\(?=[*_$#.|%&-])|`|</?(?:b|i|em|strong|code)>"
    r"|(?<![\w*])\*+|(?<!\*)\*++(?!\w)|(?<![\d*])\*{2,}|(?<![\w\\])_+|(?<!_)_++(?!\w)": "",
}
_STYLED = re.compile(r"\\(?:boxed|fbox|emph|underline|boldsymbol|(?:text|math)[a-z]{0,6})\{([^{}]*)\}")


def without_formatting(text: str) -> str:
    for mark, replacement in _MARKS.items():
        text = re.sub(mark, replacement, text)
    for _ in range(5):  # One command may stand inside another.
        text = _STYLED.sub(r"\1", text)
    return text
