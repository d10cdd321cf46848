"""A command's words, in which `{name}` stands for the value of a variable."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from linkmix.errors import InputError
from linkmix.space import Choice, Space

_OPTION = re.compile(r"--?[A-Za-z][\w.-]*")
_BEFORE_LIST = re.compile(r"-[^=,{]*=(?=.*,)")  # as in --filter=a=1,b=2


class Template:
    """Braces around anything but a variable's name are text, and so is a shell's `${name}`."""

    def __init__(self, words: Sequence[str], names: Iterable[Any], flags: Iterable[Any] = ()):
        """`flags` are the variables whose values are options themselves, such as `-O2`."""
        self._words, self._flags = words, set(map(str, flags))
        name = "|".join(re.escape(str(each)) for each in names) or "(?!)"
        self._placeholder = re.compile(rf"\{{(\{{(?:{name})\}})\}}|(?<!\$)\{{({name})\}}")
        self._setting = re.compile(rf"[\w.=+:/-]*\{{({name})\}}[\w.%]*")
        self.used = {match[2] for word in words for match in self._placeholder.finditer(word)}
        self.used.discard(None)

    @classmethod
    def for_space(cls, words: Sequence[str], space: Space) -> "Template":
        variables = space.variables or {}
        template = cls(words, variables, [name for name in variables if _is_flag(variables[name])])
        unused = set(map(str, variables)) - template.used
        # A command without placeholders takes JSON, and its braces are none of our business.
        for text in re.findall(r"(?<![${])\{(\w+)\}", " ".join(words)) if template.used else ():
            for name in get_close_matches(text, unused, 1) if text not in template.used else ():
                raise InputError(
                    f"{{{text}}} in the command is no variable; did you mean {{{name}}}?"
                )
        return template

    def fill(self, x: Any) -> list[str]:
        """The arguments for a solution. A value never becomes more than one argument."""
        if not isinstance(x, Mapping):
            return list(self._words)
        texts = {str(name): _text(value) for name, value in x.items() if str(name) in self.used}
        absent = self.used - texts.keys() | {name for name in self._flags if texts.get(name) == ""}
        # A word with spaces is a script for `sh -c` or the like, with settings of its own.
        words = [
            " ".join(self._without(word.split(" "), absent)) if " " in word else word
            for word in self._words
        ]
        return [
            self._placeholder.sub(lambda match: match[1] or texts.get(match[2], ""), word)
            for word in self._without(words, absent)
        ]

    def _without(self, words: Sequence[str], absent: set[str]) -> list[str]:
        """Leave out `--rate={rate}`, `--rate {rate}` or `,rate={rate}` for each absent variable."""
        kept: list[str] = []
        for previous, word in zip(["", *words], words, strict=False):
            start = match[0] if (match := _BEFORE_LIST.match(word)) else ""
            settings = word.removeprefix(start).split(",")
            left = [each for each in settings if self._variable_of(each) not in absent]
            if left:
                kept.append(start + ",".join(left))
            elif _OPTION.fullmatch(previous) and self._is_option_value(word):
                kept.pop()
        return kept

    def _variable_of(self, setting: str) -> str | None:
        return match[1] if (match := self._setting.fullmatch(setting)) else None

    def _is_option_value(self, word: str) -> bool:
        return not word.startswith("-") and self._variable_of(word) not in self._flags


def _is_flag(variable: Any) -> bool:
    values = variable.values if isinstance(variable, Choice) else []
    texts = [value for value in values if not isinstance(value, str) or value]
    return bool(texts) and all(isinstance(each, str) and each.startswith("-") for each in texts)


def _text(value: Any) -> str:
    """Text stays as it is, and all else is written as in JSON."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return value if isinstance(value, str) else json.dumps(value)
