"""The commands in the docs, as the real argument parsers read them."""

import re
import shlex
import sys
from argparse import ArgumentParser
from importlib import import_module
from inspect import getsource
from itertools import dropwhile, takewhile

import pytest

from fusion import cli

_PLACEHOLDERS = {"N": "1", "YYYY-MM-DD": "2024-01-01"}


class _Parsed(BaseException):
    """Stops a command as soon as it has its options."""


def words_of(line):
    """Of its first command, without variables before it or a comment after it."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = dropwhile(re.compile(r"[A-Z_]+=").match, lexer)
    return list(takewhile(lambda word: word not in ("|", ">", ">>", "&", "&&", ";"), words))


def filled_in(synopsis):
    """`graph ID [-k N] [--operator a|b]` becomes `graph ID -k 1 --operator a`."""
    words = words_of(re.sub(r"[][]|\.\.\.|(?<=\w)\|[\w|]+", "", synopsis))
    return [_PLACEHOLDERS.get(word, word) for word in words]


def is_ours(line):
    """Whether it starts `fusion`, a benchmark or a recipe."""
    return re.match(r"\s*([A-Z_]+=\S* )*(fusion |python -m (benchmarks|recipes)\.)", line)


def parse(words, whole=True):
    """The command's options, without running it. A mention need not be `whole`."""
    main, arguments = (cli.main, words[1:]) if words[0] == "fusion" else _module(*words[2:])
    parse_args, parse_known_args = ArgumentParser.parse_args, ArgumentParser.parse_known_args

    def stop(parser, *_):
        raise _Parsed(parse_args(parser, arguments))

    def leniently(parser, *given):
        for action in parser._actions:
            action.required &= whole
        return parse_known_args(parser, *given)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", words)
        patch.setattr(ArgumentParser, "parse_args", stop)
        patch.setattr(ArgumentParser, "parse_known_args", leniently)
        try:
            main()
        except _Parsed as parsed:
            return parsed.args[0]
        except SystemExit as stopped:  # with 0 after --help
            assert not stopped.code, f"wrong usage: {shlex.join(words)}"


def _module(name, *arguments):
    module = import_module(name)
    if hasattr(module, "__path__"):
        module = import_module(f"{name}.__main__")
    assert "parse_args()" in getsource(module.main), "nothing would stop it from running"
    return module.main, arguments
