"""Reports are forwarded, so no page names its author's folders."""

import re

_ROOT = r"(?:[A-Za-z]:[\\/]+|(?:file:)?/+|\\{2,})"
# A folder's name may have spaces, so only a sign of prose ends it: "idea.py has", "idea: it", a quote, a new path.
_FOLDER = r"""(?![\s'])(?:(?!\.[A-Za-z]{1,7}[,.)]?\s|:\s|\s[\\/]|\s[A-Za-z]:|'\W)[^\\/"\n]){1,255}"""
_FOLDERS = re.compile(rf"(?<![\w\\/:.…~)%<]){_ROOT}(?:{_FOLDER}[\\/]+)+(?=[^\s\\/\"'])")


def without_folders(text: str) -> str:
    """The text with each absolute path in it, of any system, cut to its last part: `…/idea.py`."""
    return _FOLDERS.sub("…/", text)
